"""`vetiver_endpoint`, a client of a model's HTTP API."""

import json
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, TidymodError, warn
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_number, check_string, import_extra, make_argument_error
from tidymod.data.pandas_interop import check_frame
from tidymod.deployment.records import to_records
from tidymod.deployment.server import WARNINGS_HEADER
from tidymod.dsl.generics import augment, predict
from tidymod.dsl.pipe import implements
from tidymod.models.augmentation import prepend_columns


class EndpointError(TidymodError, ConnectionError):
    """An endpoint could not be reached, or did not return predictions."""


class VetiverEndpoint(NotCallable, Frozen):
    url: str
    noun: ClassVar[str] = "an endpoint"

    def __repr__(self) -> str:
        return f"── A model API endpoint for prediction:\n{self.url}"


def vetiver_endpoint(url: str) -> VetiverEndpoint:
    """Refer to the prediction endpoint of a deployed model.

    `predict(endpoint, new_data)` and `augment(endpoint, new_data)` send every column of `new_data` to it,
    so select only those that the server may see. The server can be `vetiver_api` or R's vetiver.

    Parameters
    ----------
    url : str
        The address, including the path, such as "http://127.0.0.1:8000/predict".

    Returns
    -------
    VetiverEndpoint
        The endpoint. No request is made until you predict.

    See Also
    --------
    vetiver_api

    Examples
    --------
    >>> vetiver_endpoint("http://127.0.0.1:8000/predict")
    ── A model API endpoint for prediction:
    http://127.0.0.1:8000/predict
    """
    if not check_string("url", url).startswith(("http://", "https://")):
        raise make_argument_error("url", 'an address that starts with "http://" or "https://"', url)
    return VetiverEndpoint(url.rstrip("/"))


@implements(predict, VetiverEndpoint)
def _predict_endpoint(
    object: VetiverEndpoint,
    new_data: pd.DataFrame,
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float = 60,
) -> pd.DataFrame:
    requests, frame = import_extra("requests", "deploy"), check_frame(new_data, "new_data")
    # JSON has no infinity, and sending null would turn it into a missing value.
    if len(infinite_names := frame.columns[frame.isin([np.inf, -np.inf]).any()]):
        raise DataError(f"Column {infinite_names[0]!r} has infinite values, which JSON cannot hold.")
    try:
        response = requests.post(
            object.url,
            json=to_records(frame),
            headers=headers,
            timeout=check_number("timeout", timeout, 0, inclusive=False),
            allow_redirects=False,  # a redirect would send the rows and the headers elsewhere
        )
        if response.status_code != 200:
            raise EndpointError(
                f"The endpoint returned the status {response.status_code}: {response.text[:500]}"
            )
        records = response.json()
    except requests.RequestException as error:
        raise EndpointError(f"The request to the endpoint failed: {error}") from None
    if not isinstance(records, list) or len(records) != len(frame):
        raise EndpointError(f"The endpoint did not return one record for each row: {response.text[:200]}")
    for message in json.loads(response.headers.get(WARNINGS_HEADER, "[]")):
        warn(message)
    return pd.DataFrame(records, frame.index).apply(_restore_column)


def _restore_column(values: pd.Series) -> pd.Series:
    """Convert lists of records to nested frames, and a column of nulls to numbers."""
    if values.dtype != object:
        return values
    if values.isna().all():
        return values.astype(float)
    return values.map(lambda value: pd.DataFrame(value) if isinstance(value, list) else value)


@implements(augment, VetiverEndpoint)
def _augment_endpoint(
    x: VetiverEndpoint,
    new_data: pd.DataFrame,
    *,
    headers: Mapping[str, str] | None = None,
    timeout: float = 60,
) -> pd.DataFrame:
    predictions = _predict_endpoint(x, new_data, headers=headers, timeout=timeout)
    columns = {str(name): values.array for name, values in predictions.items()}
    return prepend_columns(columns, check_frame(new_data, "new_data"))
