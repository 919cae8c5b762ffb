"""The former name of `poll_until`."""

from gherkube.kube.polling import poll_until as wait_until

__all__ = ["wait_until"]
