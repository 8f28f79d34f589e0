// What an application does with Mongoose.
const assert = require('node:assert/strict');
const mongoose = require('mongoose');

async function check() {
  await mongoose.connect(process.argv[2]);
  const User = mongoose.model('User', new mongoose.Schema({ email: { type: String, unique: true }, visits: Number }));
  await User.init();
  await User.create({ email: 'a@example.com', visits: 1 });

  await assert.rejects(User.create({ email: 'a@example.com' }), { code: 11000, keyValue: { email: 'a@example.com' } });
  const user = await User.findOneAndUpdate({ email: 'a@example.com' }, { $inc: { visits: 1 } }, { returnDocument: 'after' });
  assert.equal(user.visits, 2);

  await mongoose.connection.dropDatabase();
  await mongoose.disconnect();
}

check();
