"""The log in one DynamoDB table, an item for each event."""

import os
from collections.abc import Iterator
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from runbook_gateway.errors import SetupError
from runbook_gateway.incidents.stores.base import Row

_INCIDENT = "INCIDENT#"


def _sort_key(position: int) -> dict[str, str]:
    return {"S": f"EVENT#{position:08d}"}


def _row_of(item: dict[str, Any]) -> Row:
    expires = int(item["ttl"]["N"]) if "ttl" in item else None
    return Row(int(item["format"]["N"]), item["event"]["S"], expires)


class DynamoStore:
    errors: tuple[type[Exception], ...] = (BotoCoreError, ClientError)

    def __init__(self, table: str) -> None:
        self._table = table
        config = Config(connect_timeout=2, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 2})
        try:
            # boto3 itself reads only AWS_DEFAULT_REGION.
            self._client = boto3.client("dynamodb", region_name=os.environ.get("AWS_REGION"), config=config)
        except BotoCoreError as error:
            raise SetupError(f"DynamoDB cannot be set up: {error} Set AWS_REGION and credentials.") from None

    def append(self, incident_id: str, position: int, row: Row) -> bool:
        item = {
            "PK": {"S": _INCIDENT + incident_id},
            "SK": _sort_key(position),
            "format": {"N": str(row.format)},
            "event": {"S": row.event},
        }
        if row.expires is not None:
            item["ttl"] = {"N": str(row.expires)}
        try:
            self._client.put_item(TableName=self._table, Item=item, ConditionExpression="attribute_not_exists(SK)")
        except self._client.exceptions.ConditionalCheckFailedException:
            return False
        return True

    def read(self, incident_id: str) -> list[Row]:
        values = {":incident": {"S": _INCIDENT + incident_id}}
        items = self._items("query", KeyConditionExpression="PK = :incident", ExpressionAttributeValues=values)
        return [_row_of(item) for item in items]

    def probe(self) -> None:
        self.read("probe")

    def ids(self) -> list[str]:
        items = self._items(
            "scan",
            FilterExpression="SK = :first",
            ExpressionAttributeValues={":first": _sort_key(0)},
            ProjectionExpression="PK",
        )
        return [item["PK"]["S"].removeprefix(_INCIDENT) for item in items]

    def purge(self, now: int) -> None:
        """DynamoDB deletes by the `ttl` attribute itself."""

    def _items(self, operation: str, **options: Any) -> Iterator[dict[str, Any]]:
        paginator = self._client.get_paginator(operation)
        for page in paginator.paginate(TableName=self._table, ConsistentRead=True, **options):
            yield from page["Items"]
