# S3 from EKS with an IAM role, and tasks on spot nodes. The role must trust both accounts.
job: wordcount
input: s3://my-bucket/books
output: s3://my-bucket/words/${RUN}
parallelism: 32

env:
  AWS_REGION: us-east-1

coordinator:
  serviceAccount:
    annotations: &role
      eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/kubereduce
  nodeSelector:
    karpenter.sh/capacity-type: on-demand

tasks:
  serviceAccount:
    annotations: *role
  nodeSelector:
    karpenter.sh/capacity-type: spot
