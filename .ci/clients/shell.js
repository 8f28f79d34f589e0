// Sharding with mongosh's helpers.
const assert = require('node:assert');

sh.stopBalancer();
sh.shardCollection('shell.orders', { user: 1 });
db.orders.insertMany(Array.from({ length: 50 }, (_, user) => ({ user })));
sh.splitAt('shell.orders', { user: 10 });
sh.moveChunk('shell.orders', { user: 0 }, 'shard0');
sh.moveChunk('shell.orders', { user: 10 }, 'shard1');

const totals = db.orders.getShardDistribution().value.Totals;
assert.deepEqual([totals.docs, totals.chunks], [50, 2]);
assert.match(JSON.stringify(sh.status().value.databases), /shell\.orders/);

sh.reshardCollection('shell.orders', { _id: 'hashed' });
assert.equal(db.orders.countDocuments({ user: { $lt: 10 } }), 10);

db.dropDatabase();
sh.startBalancer();
