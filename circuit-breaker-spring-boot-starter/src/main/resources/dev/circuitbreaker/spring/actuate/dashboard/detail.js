// What a card shows under Details.

/** The names whose details come with each poll. The endpoint gives ten at most, and the address must stay short. */
let inDetail = [];

function toggleDetail(card) {
  const {name} = card.dataset;
  inDetail = [...inDetail.filter(other => other !== name), ...$('details', card).open ? [name] : []];
  while (inDetail.length > 10 || encodeURIComponent(inDetail.join('/')).length > 4000) inDetail.shift();
  document.querySelectorAll('details[open]').forEach(part => part.open = inDetail.includes(part.closest('article').dataset.name));
  connection.hurry();
}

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
  const instanceRow = ({id, state, held, refusing, failing, keyNotClosed}) => [
    id,
    (held ? 'HELD ' : '') + word(state),
    phrases([
      id === detail.instance && mine,
      refusing && 'has lately refused calls',
      failing && 'many calls fail',
      keyNotClosed && `key ${keyNotClosed} is not closed`,
    ]),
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
    ...table('Recent failures', detail.recentFailures?.map(failure => [clock(failure.at, now), inBrief(failure)])),
    ...table('Keys that are not closed', detail.keysNotClosed?.map(keyRow)),
    ...table('Instances', detail.instances?.map(instanceRow)),
    ...table('History', detail.history.map(changeRow)),
    ...table('Settings', Object.entries(detail.config).map(([key, value]) => [key, String(value)]).filter(([, value]) => value)),
  ];
}

function drawDetail(card, view) {
  if (!$('details', card).open) return;
  const shown = $('.detail', card);
  const fresh = document.createElement('div');
  fresh.append(...view.history ? detailParts(view)
    : [element('p', isLive() ? 'Waiting for this instance to answer.' : 'The details cannot be read at present.')]);
  if (shown.textContent !== fresh.textContent) shown.replaceChildren(...fresh.children);
}
