# Every night, count yesterday's delays, and publish nothing if the data looks broken.
schedule: 30 2 * * *
timeZone: America/New_York
timeOffset: -1d
activeDeadlineSeconds: 14400

job: delaycount
conf:
  workType: departure
input: s3://my-bucket/flights/${YEAR}/${MONTH}/${DAY}
output: s3://my-bucket/delays/${YEAR}-${MONTH}-${DAY}
require: counter("DelayTimeStatus", "NOT_AVAILABLE") < 0.05 * counter("Map input records")

envFrom:
  - secretRef:
      name: s3
