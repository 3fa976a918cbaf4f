// Passes each connection to the next of some servers, or with none up, drops it. Prints its own address.
// usage: forwarder.cjs FROM TO...   (each a loopback port, or the path of a Unix socket)
const { connect, createServer } = require("node:net");

const [from, ...servers] = process.argv
  .slice(2)
  .map((each) => (/^\d+$/.test(each) ? { host: "127.0.0.1", port: Number(each) } : { path: each }));
let turn = 0;

function pass(client, choices) {
  if (choices.length === 0) return client.destroy();
  const server = connect({ ...choices[0], noDelay: true });
  server.once("error", () => pass(client, choices.slice(1)));
  server.once("connect", () => {
    server.removeAllListeners("error").on("error", () => client.destroy());
    client.on("close", () => server.destroy());
    client.pipe(server).pipe(client);
  });
}

const listener = createServer({ noDelay: true }, (client) => {
  const first = turn++ % servers.length;
  client.on("error", () => {});
  pass(client, [...servers.slice(first), ...servers.slice(0, first)]);
});
listener.listen(from, () => console.log(JSON.stringify(listener.address())));
