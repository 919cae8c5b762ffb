cluster: {provider: kind}
systems:
  demo:
    install: [{manifests: demo.yaml}]
    images: {controller: {build: demo}}
    ready: {log: started}
