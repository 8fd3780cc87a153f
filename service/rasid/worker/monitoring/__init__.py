"""What a worker tells about itself: metrics, health and logs."""
