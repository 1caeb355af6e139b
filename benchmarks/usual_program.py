"""What a user of pandas and scikit-learn would write in place of `fit` and `predict`.

It tunes nothing, and scores on one holdout of at most 10,000 rows.
"""

import sys
from pathlib import Path

import joblib
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

LINES = {"lines": True, "orient": "records"}
FORMATS = {
    ".csv": ("csv", {}, {"index": False}),
    ".parquet": ("parquet", {}, {"index": False}),
    ".xlsx": ("excel", {}, {"index": False}),
    ".jsonl": ("json", LINES, LINES),
}


def read(name: str) -> pd.DataFrame:
    kind, options, _ = FORMATS[Path(name).suffix]
    return getattr(pd, f"read_{kind}")(name, **options)


def fit(data: str, model: str) -> None:
    frame = read(data)
    rows, labels = frame.drop(columns="label"), frame["label"]
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include=["number", "bool"])),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    pipeline = make_pipeline(columns, KNeighborsClassifier(n_jobs=-1))
    held = min(len(rows) // 5, 10_000)
    train, test, known, truth = train_test_split(rows, labels, test_size=held, random_state=0)
    print(pipeline.fit(train, known).score(test, truth))
    joblib.dump(pipeline.fit(rows, labels), model)


def predict(model: str, data: str, output: str) -> None:
    frame, pipeline = read(data), joblib.load(model)
    shares = pipeline.predict_proba(frame.drop(columns="label"))
    frame = frame.assign(prediction=pipeline.classes_[shares.argmax(1)], probability=shares.max(1))
    kind, _, options = FORMATS[Path(output).suffix]
    getattr(frame, f"to_{kind}")(output, **options)


if __name__ == "__main__":
    {"fit": fit, "predict": predict}[sys.argv[1]](*sys.argv[2:])
