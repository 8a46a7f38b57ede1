// What a card shows under Details.

const cardsBeingRead = new Set();

function table(title, rows) {
  if (!rows?.length) return [];
  const grid = document.createElement('table');
  for (const row of rows) {
    const line = grid.insertRow();
    row.forEach(text => line.insertCell().textContent = text);
  }
  return [element('h3', title), grid];
}

function detailParts(detail) {
  const {now} = detail;
  const mine = detail.instances?.filter(({id}) => id === detail.instance).length > 1 ? 'this one or its namesake' : 'this one';
  const instanceRow = ({id, state, held, refusing, keyNotClosed}) => [
    id,
    (held ? 'HELD ' : '') + word(state),
    phrases([id === detail.instance && mine, refusing && 'has lately refused calls', keyNotClosed && `key ${keyNotClosed} is not closed`]),
  ];
  const keyRow = key => [
    key.key, word(key.state), phrases([key.reason, `since ${clock(key.notClosedSince ?? key.since, now)}`, load(key)]),
  ];
  const changeRow = ({at, from, to, count, reason}) => [
    clock(at, now),
    `${from === to ? 'stays' : `${word(from)} \u2192`} ${word(to)}${count > 1 ? ` \u00d7${count}` : ''}`,
    localReason(reason, now),
  ];
  return [
    element('p', `From instance ${nameOf(detail)}`),
    ...table('Keys that are not closed', detail.keysNotClosed?.map(keyRow)),
    ...table('Instances', detail.instances?.map(instanceRow)),
    ...table('History', detail.history.map(changeRow)),
    ...table('Settings', Object.entries(detail.config).map(([key, value]) => [key, String(value)]).filter(([, value]) => value)),
  ];
}

async function drawDetail(card) {
  if (!$('details', card).open || cardsBeingRead.has(card)) return;
  const shown = $('.detail', card);
  if (!isLive()) {
    // What was read before stays, as the cards do, under the banner that says how old it is.
    if (!shown.textContent) shown.append(element('p', 'The details cannot be read at present.'));
    return;
  }
  cardsBeingRead.add(card);
  const reply = (await readFrom(connection.shown.instanceId, urlOf(card.dataset.name))).at(-1);
  cardsBeingRead.delete(card);
  const wanted = connection.shown?.instanceId;
  if ((reply.body.instanceId ?? wanted) !== wanted) {
    // Another instance has answered. What this one said last stays, unless the reader has since chosen another.
    if (shown.dataset.from !== wanted) shown.replaceChildren(element('p', 'Waiting for this instance to answer.'));
    return;
  }
  shown.dataset.from = wanted;
  const fresh = document.createElement('div');
  fresh.append(...reply.kind === 'answer'
    ? detailParts(reply.body)
    : [element('p', `The details cannot be read at present (${reply.cause}).`)]);
  if (shown.textContent !== fresh.textContent) shown.replaceChildren(...fresh.children);
}
