# An autoscaling cluster of spot machines on AWS. Deploy aws-access.yaml first. Then set, below, the id of its
# security group, your bucket, and the image: that of cluster/Dockerfile, in a registry from which the nodes can pull.
#   ray up cluster/aws.yaml
#   ray dashboard cluster/aws.yaml     # a tunnel to the Jobs port, which listens on the head's loopback only
#   ray down cluster/aws.yaml
cluster_name: spreadsearch
auth_mode: token
max_workers: 20
idle_timeout_minutes: 2

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

docker:
  image: spreadsearch:0.3.0
  container_name: spreadsearch
  run_options:
    - --ulimit nofile=65536:65536

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0} # the head's cores are for the driver
    node_config:
      InstanceType: m6i.xlarge
      IamInstanceProfile: {Name: spreadsearch-head}
      # Every node type needs this: for one without it, Ray makes a group that opens SSH to the whole internet.
      SecurityGroupIds: &groups [sg-your-group]
      # Ubuntu with Docker and a current NVIDIA driver. Ray's own choice has a driver too old for torch.
      ImageId: &machine resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 256}}]
  cpu:
    min_workers: 0
    max_workers: 16
    resources: {}
    node_config:
      InstanceType: c6i.4xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: spreadsearch-worker}
      SecurityGroupIds: *groups
      ImageId: *machine
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 256}}]
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {}
    node_config:
      InstanceType: g5.2xlarge
      InstanceMarketOptions: {MarketType: spot}
      IamInstanceProfile: {Name: spreadsearch-worker}
      SecurityGroupIds: *groups
      ImageId: *machine
      BlockDeviceMappings: [{DeviceName: /dev/sda1, Ebs: {VolumeSize: 256}}]

# Ray's defaults would install a nightly build. The image has all that is needed.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

# Results go to a bucket, since `ray down` takes the head's disk with it. The kinds are the node types above.
head_start_ray_commands:
  - ray stop
  - >-
    SPREADSEARCH_RESULTS=s3://your-bucket/spreadsearch
    SPREADSEARCH_NODE_KINDS='[{cpus = 16, memory_gib = 20}, {cpus = 8, memory_gib = 20, gpus = 1, gpu_memory_gib = 22}]'
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
