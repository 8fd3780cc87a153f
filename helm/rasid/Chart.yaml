apiVersion: v2
name: rasid
description: A streaming monitor for scraped Arabic articles in Kafka
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
keywords: [arabic, anomaly-detection, kafka, monitoring]
