// What the page knows, and the polling that keeps it current. The connection is in one of four states:
//
//   loading     nothing has answered yet
//   live        the last poll was answered
//   lost        it was not; polling goes on
//   signed-out  the reader has to sign in; polling has stopped
//
// Behind a load balancer several instances answer. Their answers are never mixed: the page shows one instance, and
// says so when that has stopped answering and it shows another.

const POLL_MS = 1000;
/** An instance has gone once others have given this many answers in a row. Time without contact does not count. */
const GONE_AFTER = 30;

const connection = {
  state: 'loading',
  cause: '',
  /** The latest list from each instance that has answered lately, by its id. */
  answers: new Map(),
  /** The list on the page. It outlasts a loss of contact. */
  shown: null,
  /** The name of the instance that was shown until it stopped answering. */
  gone: '',
};

function receive(reply) {
  if (reply.kind !== 'answer') {
    const needsSignIn = reply.kind === 'diversion' || reply.status === 401 || reply.status === 403;
    Object.assign(connection, {state: needsSignIn ? 'signed-out' : 'lost', cause: reply.cause});
    return;
  }
  const {answers, shown, state} = connection;
  const answer = {...reply.body, receivedAt: performance.now(), missed: 0};
  const hasRestarted = state === 'lost' && answer.instance === shown?.instance && !answers.has(answer.instanceId);
  answers.forEach((old, id) => (++old.missed >= GONE_AFTER || (hasRestarted && old === shown)) && answers.delete(id));
  answers.set(answer.instanceId, answer);
  const same = answers.get(shown?.instanceId);
  if (shown && !same && !hasRestarted) connection.gone = shown.instance;
  Object.assign(connection, {state: 'live', shown: same ?? answer});
}

const otherAnswers = () => [...connection.answers.values()].filter(other => other !== connection.shown);
const hasTwin = ({instance, instanceId}) =>
  [...connection.answers.values()].some(other => other.instance === instance && other.instanceId !== instanceId);
const nameOf = answer => hasTwin(answer) ? `${answer.instance} (${answer.instanceId})` : answer.instance;

/** Returns every breaker by its name, with what instances that answer here, and that Redis does not tell of, say of it. */
function allBreakers() {
  const {shown} = connection;
  const all = new Map(Object.entries({...shown?.elsewhere, ...shown?.circuitBreakers}));
  for (const other of otherAnswers().filter(other => !other.fleet?.connected || !shown?.fleet?.connected)) {
    for (const [name, {condition, holdScope}] of Object.entries(other.circuitBreakers)) {
      const view = all.get(name) ?? {condition: {urgency: 0, label: 'NOT HERE', summary: '', states: []}};
      const remark = view.holdScope === 'fleet' && holdScope !== 'fleet' ? `${nameOf(other)} is not under this hold.`
        : condition.attention && `On ${nameOf(other)}: ${condition.label}, ${localReason(condition.summary, other.now)}.`;
      all.set(name, !remark ? view : {
        ...view,
        others: [...view.others ?? [], remark],
        condition: {...view.condition, attention: true, urgency: Math.max(1, view.condition.urgency)},
      });
    }
  }
  return all;
}

/** Polls until the reader has to sign in. */
async function poll(onChange) {
  do {
    (await readFrom(connection.shown?.instanceId, `${pageUrl}?recent=true`)).forEach(receive);
    try {
      onChange();
    } catch (error) {
      // Otherwise polling would end here, and leave old cards that look live.
      reportError(error);
      connection.shown = null;
      connection.answers.clear();
      receive({kind: 'silence', cause: 'its answer could not be read'});
      onChange();
    }
    await new Promise(resolve => setTimeout(resolve, POLL_MS));
  } while (connection.state !== 'signed-out');
}

const isLive = () => connection.state === 'live';
const mayForce = () => isLive() && connection.shown.mayForce !== false;
