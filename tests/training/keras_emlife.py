"""Run under Keras 2: write eMLife's layout with random weights, and Keras' own scores for
pictures."""

import json
import sys
from pathlib import Path


def main(folder, pictures):
    import numpy as np
    from tensorflow import keras

    rng, layers = np.random.default_rng(0), keras.layers
    keras.utils.set_random_seed(0)
    batch = np.load(pictures).astype("float32") / 127.5 - 1
    network = keras.applications.MobileNetV2(
        weights=None, include_top=False, pooling="avg", input_shape=(224, 224, 3)
    )
    # With its initial statistics, every picture would give the same features.
    for layer in network.layers:
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(rng.normal(0.5, 0.2, layer.beta.shape))
    network(
        np.concatenate([batch, rng.uniform(-1, 1, (2, 224, 224, 3)).astype("float32")]),
        training=True,
    )
    network.save_weights(folder / "weights.h5")
    features = network(batch).numpy()

    def saved(path, *own):
        model = keras.Sequential(own)
        path.parent.mkdir(parents=True, exist_ok=True)
        model.save(path)
        return model

    stages = saved(
        folder / "transfermodel/model640.h5",
        layers.Dense(640, "tanh", name="dense", input_shape=(1280,)),
        layers.Dense(5, "softmax", name="dense_1"),
    )
    scores = {}
    for name in ("PN", "2cell", "4cell", "9cell", "blastocyst"):
        given = stages.layers[0](features).numpy() if name in ("PN", "4cell") else features
        heads = [
            saved(
                folder / f"models/{name}/model{number}.h5",
                layers.Dropout(0.5, input_shape=given.shape[1:]),
                layers.Dense(2, "softmax", name="dense", bias_initializer="random_normal"),
            )
            for number in range(50)
        ]
        scores[name] = np.mean([head(given).numpy()[:, 1] for head in heads], 0).tolist()
    (folder / "scores.json").write_text(json.dumps(scores))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
