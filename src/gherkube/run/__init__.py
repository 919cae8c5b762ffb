"""What the scenarios of one pytest process share."""
