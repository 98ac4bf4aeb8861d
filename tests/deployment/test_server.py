"""Tests of a real `tidymod serve` process."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import requests
from fastapi.testclient import TestClient
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tidymod import *
from tidymod.deployment.records import to_records

RECORD = {
    "monthly charge": 20.5,
    "visits": 2,
    "plan": "basic",
    "zip": "01",
    "paperless": True,
    "joined": "2021-05-01",
    "seen": "2024-05-01 10:00:00",
}
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(str),
    lambda values: st.lists(values) | st.dictionaries(st.text(), values),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def url(churn_model, tmp_path_factory):
    path = save_model(churn_model, tmp_path_factory.mktemp("server") / "churn.tidymod")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = ["serve", path, "--port", str(port), "--type", "prob", "--max-body-bytes", "200000"]
    process = subprocess.Popen([sys.executable, "-m", "tidymod", *arguments])
    try:
        while process.poll() is None:
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module")
def client(churn_model):
    return TestClient(vetiver_api(churn_model, type="prob"))


def test_concurrent_clients_get_the_numbers_of_predict(url, churn_fit, customers):
    batches = [customers.iloc[start : start + size] for start in range(24) for size in (1, 250)]
    with ThreadPoolExecutor(16) as pool:
        results = pool.map(lambda rows: predict(vetiver_endpoint(f"{url}/predict"), rows), batches)
    for rows, result in zip(batches, results, strict=True):
        assert_frame_equal(result, predict(churn_fit, rows, "prob"), check_exact=True)


def test_description_endpoints(url):
    assert requests.get(f"{url}/ping").json() == {"status": "online"}
    assert requests.get(f"{url}/metadata").json()["user"] == {"owner": "sales"}
    assert requests.get(f"{url}/prototype").json()["zip"]["levels"] == ["01", "02", "10"]
    operation = requests.get(f"{url}/openapi.json").json()["paths"]["/predict"]["post"]
    assert operation["requestBody"]["content"]["application/json"]["schema"]["items"]["required"] == [*RECORD]


@pytest.mark.parametrize(
    ("body", "status_code"),
    [
        (b"", 400),
        (b"[{", 400),
        (b"\xff\xfe", 400),
        (b"{}", 400),
        (b"[" * 100_000, 400),
        (b"[1]", 422),
        (b" " * 200_001, 413),
        (iter([b" " * 150_000] * 2), 413),  # chunked, so without a declared length
    ],
    ids=range(8),
)
def test_server_survives_an_invalid_body(url, body, status_code):
    assert requests.post(f"{url}/predict", data=body).status_code == status_code
    assert requests.post(f"{url}/predict", json=[RECORD]).status_code == 200


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("monthly charge", "20"),
        ("monthly charge", True),
        ("monthly charge", float("inf")),
        ("visits", 10**400),
        ("plan", 3),
        ("plan", ["basic"]),
        ("paperless", "yes"),
        ("joined", "01/05/2021"),
        ("joined", "2021-05-01T10:00:00Z"),
        ("seen", 1714557600),
    ],
    ids=range(10),
)
def test_invalid_value_names_its_row_and_field(client, field, value):
    response = client.post("/predict", content=json.dumps([RECORD, RECORD | {field: value}]))
    assert (response.status_code, response.json()["row"], response.json()["field"]) == (422, 1, field)


def test_absent_field_names_its_row(client):
    record = {name: value for name, value in RECORD.items() if name != "plan"}
    detail = client.post("/predict", json=[RECORD, record]).json()["detail"]
    assert detail == "Row 1, field 'plan' is absent; send null for a missing value."


@pytest.mark.parametrize(
    ("changes", "equivalent_changes"),
    [
        ({"monthly charge": "NA", "plan": "NA"}, {"monthly charge": None, "plan": None}),
        ({"zip": 1, "visits": 2.0, "other": 1}, {}),
        ({"seen": "2024-05-01T08:00:00Z"}, {}),
    ],
)
def test_equivalent_spellings_give_equal_predictions(client, changes, equivalent_changes):
    expected = client.post("/predict", json=[RECORD | equivalent_changes]).json()
    assert expected[0][".pred_yes"] is not None
    for records in ([RECORD | changes], [RECORD | changes, RECORD | {"zip": "02"}]):
        assert client.post("/predict", json=records).json()[0] == pytest.approx(expected[0], rel=1e-12)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(list(RECORD)), JSON_VALUES)
def test_no_json_value_causes_a_server_error(client, field, value):
    response = client.post("/predict", content=json.dumps([RECORD, RECORD | {field: value}]))
    assert response.status_code in (200, 400, 422)


def test_client_repeats_warnings_and_errors(url, customers):
    endpoint = vetiver_endpoint(f"{url}/predict")
    with pytest.warns(TidymodWarning, match="never seen"):
        result = augment(endpoint, customers.head(2).assign(plan="never seen"))
    assert list(result.columns[:3]) == [".pred_no", ".pred_yes", "id"]
    assert result[".pred_yes"].isna().all()
    with pytest.raises(TidymodError, match=r"status 422.*'visits' is absent"):
        predict(endpoint, customers.drop(columns="visits"))
    with pytest.raises(TidymodError, match="'visits' has infinite values"):
        predict(endpoint, customers.assign(visits=np.inf))


def test_invalid_options_fail_before_serving(churn_model):
    with pytest.raises(TidymodError, match="numeric"):
        vetiver_api(churn_model, type="numeric")


def test_durations_and_nested_predictions_are_converted():
    rows = pd.DataFrame({"wait": pd.to_timedelta(np.arange(1, 21), "h"), "time": np.arange(20.0) % 7 + 1})
    fitted = fit(survival_reg(), "Surv(time) ~ wait", rows)
    client = TestClient(vetiver_api(vetiver_model(fitted, "wait"), type="survival", eval_time=[2, 4]))
    expected = to_records(predict(fitted, rows, "survival", eval_time=[2, 4]))
    assert client.post("/predict", json=to_records(rows)).json() == expected
