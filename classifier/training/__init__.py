"""Making a model: data, augmentation and the training loop."""
