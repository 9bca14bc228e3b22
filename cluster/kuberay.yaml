# A Ray cluster on Kubernetes, for KubeRay 1.6 or later. Set the image to where you pushed cluster/Dockerfile's.
#   kubectl apply -f cluster/kuberay.yaml
#   kubectl port-forward service/spreadsearch-head-svc 8265:8265
# The Jobs port is reached only through that tunnel, and asks for the token in the Secret `spreadsearch`.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: spreadsearch-results
spec:
  # Only the head writes a search's results. A study on several nodes needs a URI, or this volume on every pod.
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 50Gi
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: spreadsearch
spec:
  rayVersion: "2.61.0"
  authOptions:
    mode: token
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 120
  headGroupSpec:
    serviceType: ClusterIP
    rayStartParams:
      num-cpus: "0" # the head's cores are for the driver
    template:
      spec:
        restartPolicy: Never
        securityContext:
          runAsNonRoot: true
          fsGroup: 1000
        containers:
          - name: ray-head
            image: spreadsearch:0.3.0
            env:
              # The image asks for every GPU of its machine. A pod that was given none must not take them.
              - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              - name: SPREADSEARCH_RESULTS
                value: /results
              # The worker groups below, so that a job waits for one that has no pods yet.
              - name: SPREADSEARCH_NODE_KINDS
                value: "[{cpus = 8, memory_gib = 16}, {cpus = 8, memory_gib = 32, gpus = 1, gpu_memory_gib = 22}]"
            resources:
              requests: {cpu: "2", memory: 8Gi}
              limits: {cpu: "2", memory: 8Gi}
            volumeMounts:
              - name: results
                mountPath: /results
        volumes:
          - name: results
            persistentVolumeClaim:
              claimName: spreadsearch-results
  workerGroupSpecs:
    - groupName: cpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
          containers:
            - name: ray-worker
              image: spreadsearch:0.3.0
              env:
                - {name: NVIDIA_VISIBLE_DEVICES, value: void}
              resources:
                requests: {cpu: "8", memory: 16Gi}
                limits: {cpu: "8", memory: 16Gi}
    # With no GPU nodes to be had, remove this group and its entry in SPREADSEARCH_NODE_KINDS.
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
          tolerations:
            - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
          containers:
            - name: ray-worker
              image: spreadsearch:0.3.0
              resources:
                requests: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
                limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
