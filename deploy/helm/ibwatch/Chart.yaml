apiVersion: v2
name: ibwatch
description: Monitors InfiniBand and RoCE hosts, and the fabric between them
version: 0.2.0
appVersion: "0.2.0"
# The first release that labels a StatefulSet's pods with their ordinals.
kubeVersion: ">=1.28.0-0"
