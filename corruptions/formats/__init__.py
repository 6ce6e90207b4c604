"""Files in and out: images, archives, manifests and dataset layouts."""
