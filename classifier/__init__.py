"""One object's strokes to category scores: rasteriser, network, training."""
