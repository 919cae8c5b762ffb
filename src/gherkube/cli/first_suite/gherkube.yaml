timeout: 30s
parallel: 4  # scenarios at once; tag one @exclusive if it must run alone

# Describe your operator here; then begin a scenario with: Given system "demo" is installed
#
# systems:
#   demo:
#     install:
#       - manifests: deploy/          # or kustomize: config/default, or helm: {chart: charts/demo}
#     images:
#       example.com/demo:
#         command: [bin/demo]         # how to run it on the local cluster
#         build: .                    # how to build it for kind
#     reconcile:
#       Widget: {toggle: .spec.tick, values: [1, 2]}
