// What the page knows, and the polling that keeps it current. The connection is in one of five states:
//
//   loading     nothing has answered yet
//   live        the last poll was answered
//   lost        it was not; polling goes on
//   diverted    another page answered, such as one for signing in or for maintenance; polling slows down
//   signed-out  the reader has to sign in; polling has stopped, since wrong passwords can lock an account
//
// Behind a load balancer several instances answer. The page keeps the latest answer of each, shows one of them, and says
// how old that is. It never concludes that an instance has stopped, since the balancer may only be choosing others.

const POLL_MS = 1000;
const SLOWEST_POLL_MS = 30000;
/** Each instance is asked about once a second, up to so many. */
const MOST_POLLS_A_SECOND = 8;
/** An answer is dropped once another instance has given one that is so much newer. */
const KEPT_MS = 15000;

const connection = {
  state: 'loading',
  cause: '',
  /** The latest list from each instance that has answered lately, by its id. */
  answers: new Map(),
  /** The same for those whose name another has used since. That is a restart, unless they answer again. */
  replaced: new Map(),
  /** The last answer of the instance that the reader has chosen, or that answered first. */
  chosen: null,
  /** The list on the page. It outlasts a loss of contact. */
  shown: null,
  /** Ends the pause before the next poll. */
  hurry() {},
};

function receive(reply) {
  if (reply.kind !== 'answer') {
    const state = reply.status === 401 ? 'signed-out' : reply.kind === 'diversion' || reply.status === 403 ? 'diverted' : 'lost';
    Object.assign(connection, {state, cause: reply.cause});
    return;
  }
  const {answers, replaced} = connection;
  const answer = {...reply.body, receivedAt: Date.now()};
  const isNew = !answers.has(answer.instanceId) && !replaced.delete(answer.instanceId);
  for (const kept of [answers, replaced]) {
    kept.forEach((old, id) => answer.receivedAt - old.receivedAt > KEPT_MS && kept.delete(id));
  }
  answers.forEach((old, id) => isNew && old.instance === answer.instance && replaced.set(id, old) && answers.delete(id));
  answers.set(answer.instanceId, answer);

  const chosen = connection.chosen ?? answer;
  const current = answers.get(chosen.instanceId) ?? [...answers.values()].find(it => it.instance === chosen.instance);
  Object.assign(connection, {
    state: 'live', chosen: current ?? chosen, shown: current ?? answers.get(connection.shown?.instanceId) ?? answer,
  });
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
  let pause = POLL_MS;
  do {
    receive(await request(`${pageUrl}?${new URLSearchParams({recent: true, detailed: inDetail.join('/')})}`));
    try {
      onChange();
    } catch (error) {
      // Otherwise polling would end here, and leave old cards that look live.
      reportError(error);
      connection.shown = connection.chosen = null;
      connection.answers.clear();
      receive({kind: 'silence', cause: 'its answer could not be read'});
      onChange();
    }
    pause = connection.state === 'diverted' ? Math.min(2 * pause, SLOWEST_POLL_MS)
      : POLL_MS / (isLive() ? Math.min(connection.answers.size + connection.replaced.size, MOST_POLLS_A_SECOND) : 1);
    await new Promise(resolve => setTimeout(connection.hurry = resolve, pause));
  } while (connection.state !== 'signed-out');
}

const isLive = () => connection.state === 'live';
const needsSignIn = () => connection.state === 'signed-out' || connection.state === 'diverted';
const mayForce = () => isLive() && connection.shown.mayForce !== false;
