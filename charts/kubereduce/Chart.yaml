apiVersion: v2
name: kubereduce
description: A MapReduce run as a Job or a CronJob, on a volume or a bucket
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
keywords: [mapreduce, hadoop-streaming, batch]
sources: [https://github.com/kubereduce/kubereduce]
