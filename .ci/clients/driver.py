"""What an application does with pymongo."""

import sys

import gridfs
from pymongo import InsertOne, MongoClient, UpdateOne
from pymongo.errors import BulkWriteError

client = MongoClient(sys.argv[1])
bank = client.bank
bank.accounts.insert_many([{"_id": "a", "balance": 10}, {"_id": "b", "balance": 0}])

try:
    bank.accounts.bulk_write(
        [InsertOne({"_id": "a"}), UpdateOne({"_id": "b"}, {"$inc": {"balance": 1}})], ordered=False
    )
    raise AssertionError("A duplicate was stored.")
except BulkWriteError as failure:
    assert [error["code"] for error in failure.details["writeErrors"]] == [11000]
    assert failure.details["nModified"] == 1


def transfer(session):
    bank.accounts.update_one({"_id": "a"}, {"$inc": {"balance": -4}}, session=session)
    bank.accounts.update_one({"_id": "b"}, {"$inc": {"balance": 4}}, session=session)


with bank.accounts.watch() as changes, client.start_session() as session:
    session.with_transaction(transfer)
    assert {next(changes)["documentKey"]["_id"] for _ in range(2)} == {"a", "b"}
assert [account["balance"] for account in bank.accounts.find().sort("_id")] == [6, 5]

files = gridfs.GridFS(bank)
content = bytes(range(256)) * 4096
assert files.get(files.put(content)).read() == content
client.drop_database("bank")
