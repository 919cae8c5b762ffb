# For the rig's node image, which has no CNI, proxy or DNS pods; tuned for quick suites.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  disableDefaultCNI: true
  kubeProxyMode: none
kubeadmConfigPatches:
  - |
    kind: InitConfiguration
    skipPhases: [preflight, addon/kube-proxy, addon/coredns]
  - |
    kind: ClusterConfiguration
    etcd:
      local:
        imageTag: "3.4.16"
        extraArgs: {unsafe-no-fsync: "true"}
    apiServer:
      extraArgs:
        profiling: "false"
    controllerManager:
      extraArgs: {leader-elect: "false", kube-api-qps: "1000", kube-api-burst: "2000"}
    scheduler:
      extraArgs: {leader-elect: "false", kube-api-qps: "1000", kube-api-burst: "2000"}
  - |
    kind: KubeletConfiguration
    cgroupDriver: cgroupfs
    cgroupRoot: /
    clusterDNS: [127.0.0.1] # a look-up fails at once instead of timing out
    cpuCFSQuota: false
    kubeAPIQPS: 500
    kubeAPIBurst: 1000
    maxPods: 500
    oomScoreAdj: 0
