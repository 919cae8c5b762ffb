"""What can be known of features and config without a cluster."""
