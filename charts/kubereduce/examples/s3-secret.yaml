# S3, or any server that speaks it, with keys from a Secret:
#
#   kubectl create secret generic s3 --from-literal=AWS_REGION=us-east-1 \
#     --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
#
# For a server other than Amazon's, add AWS_ENDPOINT_URL to it.
job: delaycount
conf:
  workType: departure
input: s3://my-bucket/flights
output: s3://my-bucket/delays/${RUN}
reducers: 4
parallelism: 16

envFrom:
  - secretRef:
      name: s3
