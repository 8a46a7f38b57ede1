// What the page knows, and the polling that keeps it current. The connection is in one of four states:
//
//   loading     nothing has answered yet
//   live        the last poll was answered
//   lost        it was not; polling goes on
//   signed-out  the reader has to sign in; polling has stopped
//
// Behind a load balancer several instances answer. Their answers are never mixed: the page shows one instance, and
// stays with it for as long as it keeps answering.

const POLL_MS = 1000;
const FORGET_INSTANCE_MS = 10000;

const connection = {
  state: 'loading',
  cause: '',
  /** The latest list from each instance that has answered lately, by its name. */
  answers: new Map(),
  /** The list on the page. It outlasts a loss of contact. */
  shown: null,
};

function receive(reply) {
  if (reply.kind !== 'answer') {
    const needsSignIn = reply.kind === 'diversion' || reply.status === 401 || reply.status === 403;
    Object.assign(connection, {state: needsSignIn ? 'signed-out' : 'lost', cause: reply.cause});
    connection.answers.clear();
    return;
  }
  const {answers} = connection;
  const answer = {...reply.body, receivedAt: performance.now()};
  answers.set(answer.instance, answer);
  answers.forEach((old, name) => answer.receivedAt - old.receivedAt > FORGET_INSTANCE_MS && answers.delete(name));
  Object.assign(connection, {state: 'live', shown: answers.get(connection.shown?.instance) ?? answer});
}

/** Polls until the reader has to sign in. */
async function poll(onChange) {
  do {
    (await readFrom(connection.shown?.instance, `${pageUrl}?recent=true`)).forEach(receive);
    try {
      onChange();
    } catch (error) {
      // Otherwise polling would end here, and leave old cards that look live.
      reportError(error);
      connection.shown = null;
      receive({kind: 'silence', cause: 'its answer could not be read'});
      onChange();
    }
    await new Promise(resolve => setTimeout(resolve, POLL_MS));
  } while (connection.state !== 'signed-out');
}

const isLive = () => connection.state === 'live';
const mayForce = () => isLive() && connection.shown.mayForce !== false;
