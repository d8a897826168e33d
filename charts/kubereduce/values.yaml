# With no values the chart runs the airline example from the image, on a new claim.
# examples/ beside this file has worked values for a claim, S3, GCS and a schedule.

# --- The job. Each of these is the coordinator's option of the same name.

# delaycount, wordcount, sort, streaming, or a job in `task`. The default is streaming if there is a mapper.
job: ""
# A location or a list of them. A relative path is on the claim.
input: ""
output: output/${RUN}
# The base of inputs and outputs that have no scheme, such as s3://bucket.
fs: ""
# Bucket URLs with options, such as s3://bucket?region=eu-west-1.
buckets: []
# Job options, as with -D.
conf: {}
# The default is 1, and 0 means map-only.
reducers: null
sorted: false
# Task pods at once. The default is 4.
parallelism: null
# The engine's budget in a task. The default is half of tasks.resources.limits.memory.
memory: ""
overwrite: false
resume: false
# A test on the final counters. If it is false, nothing is published.
require: ""
# Other homes for intermediate data and task logs.
work: ""
logs: ""
# text or json.
logFormat: ""
# The time for ${YEAR} ${MONTH} ${DAY} ${HOUR} ${MINUTE} in locations, and an offset to it such as -1d.
time: ""
timeOffset: ""
# How long tasks may wait for pods while none is running. The default is 10m.
startTimeout: ""

mapper: ""
reducer: ""
combiner: ""
# Variables for scripts, as with -cmdenv.
cmdenv: {}
# Text files for the tasks' folder, from name to content: --set-file files.mapper.py=./mapper.py
files: {}
# Files and archives in a bucket or on the claim, as with -files and -archives. #alias renames one.
fileLocations: []
archives: []
# The location of a Go job's binary.
task: ""
# Any other flags, one word to an item.
args: []

# --- When it runs

# Under `helm template`, where unchanged values give the same Job, change this to run again.
rerun: ""
# Start no run, and pause a schedule.
suspend: false
# A cron expression, which makes the release a CronJob.
schedule: ""
timeZone: Etc/UTC
concurrencyPolicy: Forbid
startingDeadlineSeconds: null
successfulJobsHistoryLimit: 3
failedJobsHistoryLimit: 3
# A run that takes longer is stopped. 0 means no limit.
activeDeadlineSeconds: 86400
# How often the coordinator starts again after an outage of the store or the API server.
backoffLimit: 6

# --- Storage

persistence:
  # By default there is a claim unless both the input and the output are in buckets.
  enabled: null
  existingClaim: ""
  # ReadWriteOnce keeps all pods on one node. Set this for an existing claim too.
  accessMode: ReadWriteOnce
  size: 10Gi
  storageClass: ""
  mountPath: /data

# A standing pod with the run's claim and credentials, for `kubectl cp` and `coordinator fs`.
toolbox:
  enabled: false

# Where `helm test` writes. The default is helm-test/RELEASE on the claim, or else in the output's bucket.
testOutput: ""

# --- All pods

# No image is published: build the Dockerfile and load or push the result.
image:
  repository: kubereduce
  tag: dev
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A list as in a container, or a map from name to value. Values with secret-looking names go into a Secret.
env: null
envFrom: []
volumes: []
volumeMounts: []
podLabels: {}
# A mesh's proxy must be a native sidecar, or the coordinator's Job would never complete.
podAnnotations:
  sidecar.istio.io/nativeSidecar: "true"
  config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

# --- Each kind of pod

coordinator:
  serviceAccount:
    create: true
    name: ""
    annotations: {}
  resources:
    requests: {cpu: 100m, memory: 128Mi, ephemeral-storage: 64Mi}
    limits: {memory: 1Gi, ephemeral-storage: 2Gi}
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  # Init containers; one with restartPolicy: Always is a sidecar.
  initContainers: []

tasks:
  # Any Linux image, such as r-base:4.5.1. An init container then supplies the task program.
  image: ""
  serviceAccount:
    create: true
    name: ""
    annotations: {}
  resources:
    requests: {cpu: 500m, memory: 1Gi, ephemeral-storage: 1Gi}
    limits: {memory: 1Gi, ephemeral-storage: 20Gi}
  podLabels: {}
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  initContainers: []

rbac:
  create: true

# --- All objects

fullnameOverride: ""
commonLabels: {}
commonAnnotations: {}
