"""`gherkube chaos`: reruns passing scenarios with one fault each, and compares what comes of it."""
