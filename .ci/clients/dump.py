"""A dump of a real MongoDB, restored into Sheaf and dumped again, has the same bytes and indexes."""

import datetime
import pathlib
import subprocess
import sys

import bson
from bson.raw_bson import RawBSONDocument
from pymongo import MongoClient

mongodb, sheaf, tools = sys.argv[1:]
parts = MongoClient(mongodb).stock.parts
parts.insert_many(
    {
        "sku": f"größe-{n}",
        "count": bson.Int64(n),
        "price": bson.Decimal128(f"{n}.50"),
        "made": datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=n),
        "more": [None, n / 3, {"bytes": bytes([n % 256]), "pattern": bson.Regex("^a", "i")}],
    }
    for n in range(3000)
)
parts.create_index("sku", unique=True)
parts.create_index([("made", -1), ("count", 1)], sparse=True)


def dump(server, folder):
    subprocess.run([f"{tools}/mongodump", "--quiet", f"{server}/stock", "--out", folder], check=True)
    content = pathlib.Path(folder, "stock/parts.bson").read_bytes()
    documents = bson.decode_all(content, bson.CodecOptions(RawBSONDocument))
    return sorted(bytes(document.raw) for document in documents)


first = dump(mongodb, "first")
subprocess.run([f"{tools}/mongorestore", "--quiet", sheaf, "first"], check=True)
assert len(first) == 3000 and dump(sheaf, "second") == first
assert MongoClient(sheaf).stock.parts.index_information() == parts.index_information()
MongoClient(sheaf).drop_database("stock")
