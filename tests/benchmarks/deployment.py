"""Measure the HTTP API and file prediction: `python -m tests.benchmarks.deployment serving|streaming`."""

import argparse
import http.client
import json
import resource
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import tidymod as tm

NUMERIC_NAMES, NOMINAL_NAMES = ["tenure", "charge", "calls", "age"], ["plan", "region"]
REQUEST_COUNT = 1500


def make_customers(row_count, seed=1):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.gamma(4, 10, (row_count, len(NUMERIC_NAMES))), columns=NUMERIC_NAMES)
    for name in NOMINAL_NAMES:
        frame[name] = pd.Categorical.from_codes(generator.integers(0, 5, row_count), list("abcde")).astype(
            str
        )
    return frame.assign(
        churn=np.where(frame["charge"] + generator.normal(0, 20, row_count) > 45, "yes", "no")
    )


def save_workflow(path):
    frame = make_customers(5000)
    steps = (
        tm.recipe("churn ~ .", frame)
        >> tm.step_impute_median(tm.all_numeric_predictors())
        >> tm.step_normalize(tm.all_numeric_predictors())
        >> tm.step_dummy(tm.all_nominal_predictors())
    )
    return tm.save_model(tm.fit(tm.workflow(steps, tm.logistic_reg()), frame), path)


def create_sklearn_app():
    """Return the same model as a scikit-learn pipeline behind FastAPI."""
    from fastapi import FastAPI
    from pydantic import create_model
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    frame = make_customers(5000)
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMERIC_NAMES),
        (OneHotEncoder(drop="first", sparse_output=False), NOMINAL_NAMES),
    )
    pipeline = make_pipeline(encoder, LogisticRegression(C=np.inf))
    pipeline.fit(frame.drop(columns="churn"), frame["churn"])
    fields = dict.fromkeys(NUMERIC_NAMES, float | None) | dict.fromkeys(NOMINAL_NAMES, str)
    record_type, app = create_model("Record", **fields), FastAPI()

    @app.post("/predict")
    async def predict_records(records: list[record_type]):
        probabilities = pipeline.predict_proba(pd.DataFrame([record.model_dump() for record in records]))
        return [{".pred_no": no, ".pred_yes": yes} for no, yes in probabilities.tolist()]

    return app


@contextmanager
def start_server(arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", *arguments, "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            yield http.client.HTTPConnection("127.0.0.1", port)
        finally:
            process.terminate()


def time_request(connection, body):
    start = time.perf_counter()
    connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    response.read()
    assert response.status == 200
    return time.perf_counter() - start


def measure_serving(directory):
    records = make_customers(REQUEST_COUNT, seed=2).drop(columns="churn").to_dict("records")
    tidymod_arguments = ["tidymod", "serve", save_workflow(directory / "churn.tidymod"), "--type", "prob"]
    peer_arguments = [
        "uvicorn",
        "--factory",
        "--no-access-log",
        "tests.benchmarks.deployment:create_sklearn_app",
    ]
    with start_server(tidymod_arguments) as tidymod_server, start_server(peer_arguments) as peer_server:
        for name, batches in {
            "1 row": [[x] for x in records],
            f"{REQUEST_COUNT:,} rows": [records] * 50,
        }.items():
            bodies = (json.dumps(batch).encode() for batch in batches)
            times = np.median(
                [[time_request(tidymod_server, body), time_request(peer_server, body)] for body in bodies],
                axis=0,
            )
            print(
                f"{name}: {1000 * times[0]:.2f} ms, peer {1000 * times[1]:.2f} ms, {times[1] / times[0]:.1f}x"
            )


def measure_streaming(directory, million_count=50):
    import pyarrow as pa
    import pyarrow.parquet as pq

    model_path, input_path = save_workflow(directory / "churn.tidymod"), directory / "in.parquet"
    table = pa.Table.from_pandas(make_customers(1_000_000, seed=2))
    with pq.ParquetWriter(input_path, table.schema, use_dictionary=[*NOMINAL_NAMES, "churn"]) as writer:
        for _ in range(million_count):
            writer.write_table(table)
    start = time.perf_counter()
    arguments = ["predict", model_path, input_path, directory / "out.parquet", "--type", "prob"]
    subprocess.run([sys.executable, "-m", "tidymod", *arguments], check=True)
    peak_megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{time.perf_counter() - start:.0f} s, with a peak memory of at most {peak_megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=("serving", "streaming"))
    measure = {"serving": measure_serving, "streaming": measure_streaming}[parser.parse_args().measurement]
    with tempfile.TemporaryDirectory() as temporary_directory:
        measure(Path(temporary_directory))
