// What `elwood-helper hook` does, as a Node script: the baseline for a hook's round trip.
const { readFileSync } = require("node:fs");
const { connect } = require("node:net");

const [home, topic] = process.argv.slice(3);
const socket = connect(`${home}/socket`).end(`${readFileSync(`${home}/token`)} ${topic}\n${readFileSync(0)}`);
socket.once("data", (reply) => process.stdout.write(reply.subarray(1)));
