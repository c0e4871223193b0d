"""Run under Keras 2: write eMLife's layout with random weights, and Keras' scores for pictures.

Keras is imported inside the functions, since pytest collects this file without it.
"""

import json
import sys
from pathlib import Path

import numpy as np

FOLDERS = ("PN", "2cell", "4cell", "9cell", "blastocyst")
THROUGH_STAGE_LAYER = ("PN", "4cell")
MEMBERS = 50
SHAPE = (224, 224, 3)


def main(folder, pictures_path):
    from tensorflow import keras

    keras.utils.set_random_seed(0)
    pictures = np.load(pictures_path).astype("float32") / 127.5 - 1
    backbone = random_backbone(keras, pictures)
    backbone.save_weights(folder / "weights.h5")
    features = backbone(pictures).numpy()
    hidden = saved_stage_layer(keras, folder)(features).numpy()
    scores = {}
    for name in FOLDERS:
        given = hidden if name in THROUGH_STAGE_LAYER else features
        paths = [folder / f"models/{name}/model{number}.h5" for number in range(MEMBERS)]
        heads = [saved_head(keras, path, given.shape[1]) for path in paths]
        scores[name] = np.mean([head(given).numpy()[:, 1] for head in heads], 0).tolist()
    (folder / "scores.json").write_text(json.dumps(scores))


def random_backbone(keras, pictures):
    """With its initial statistics every picture would give the same features, so they are set."""
    rng = np.random.default_rng(0)
    backbone = keras.applications.MobileNetV2(
        weights=None, include_top=False, pooling="avg", input_shape=SHAPE
    )
    for layer in backbone.layers:
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.0
            layer.beta.assign(rng.normal(0.5, 0.2, layer.beta.shape))
    noise = rng.uniform(-1, 1, (2, *SHAPE)).astype("float32")
    backbone(np.concatenate([pictures, noise]), training=True)
    return backbone


def saved_stage_layer(keras, folder):
    hidden = keras.layers.Dense(640, "tanh", name="dense", input_shape=(1280,))
    stages = keras.layers.Dense(5, "softmax", name="dense_1")
    save(keras.Sequential([hidden, stages]), folder / "transfermodel/model640.h5")
    return hidden


def saved_head(keras, path, features):
    dropout = keras.layers.Dropout(0.5, input_shape=(features,))
    dense = keras.layers.Dense(2, "softmax", name="dense", bias_initializer="random_normal")
    head = keras.Sequential([dropout, dense])
    save(head, path)
    return head


def save(model, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    model.save(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
