// Which cards are shown, and in what order.

const PAGE_SIZE = 100;
const byName = new Intl.Collator([], {numeric: true}).compare;
let mostShown = PAGE_SIZE;

function isInSight(card) {
  const {top, bottom} = card.getBoundingClientRect();
  return bottom > $('#alerts').getBoundingClientRect().bottom && top < innerHeight;
}

/** Puts the cards in order. The one in use keeps the focus, and if it was in sight the page follows it. */
function arrange(cards, inUse) {
  const list = $('#breakers');
  const focused = document.activeElement;
  const wasInSight = inUse && isInSight(inUse);
  const place = [...list.children].indexOf(inUse);
  [...list.children].filter(card => !cards.includes(card)).forEach(card => card.remove());
  cards.forEach((card, i) => list.children[i] === card || list.insertBefore(card, list.children[i] ?? null));
  inDetail = inDetail.filter(name => cards.some(card => card.dataset.name === name));
  if (document.activeElement !== focused) focused.focus({preventScroll: true});
  if (wasInSight && cards.indexOf(inUse) !== place) inUse.scrollIntoView({block: 'nearest'});
}

function drawList() {
  const answer = connection.shown;
  if (!answer) return;
  const existing = new Map([...$('#breakers').children].map(card => [card.dataset.name, card]));
  const inUse = existing.get(command?.name) ?? document.activeElement.closest('article');
  const text = $('#filter').value.trim().toLowerCase();
  const state = $('#condition').value;
  const isChosen = ({attention, states}) => state === 'any' || (state === 'attention' ? attention : states.includes(state));
  const all = [...allBreakers()]
    .map(([name, view]) => ({name, view}))
    .sort((a, b) => b.view.condition.urgency - a.view.condition.urgency || byName(a.name, b.name));
  const matching = all.filter(({name, view}) => name.toLowerCase().includes(text) && isChosen(view.condition));
  const wanted = new Set(matching.slice(0, mostShown));
  // A command can take a breaker out of the filter or off the page. Its card stays until the reader moves on.
  const shown = new Set(all.filter(breaker => wanted.has(breaker) || breaker.name === inUse?.dataset.name));
  arrange([...shown].map(({name, view}) => {
    const card = existing.get(name) ?? makeCard(name);
    drawCard(card, view, answer);
    return card;
  }), inUse);

  const left = matching.filter(breaker => !shown.has(breaker)).length;
  put($('#more'), left && `Show ${Math.min(left, PAGE_SIZE)} more${left > PAGE_SIZE ? ` of ${left}` : ''}`);
  put($('#no-match'), all.length && !shown.size
    && `Nothing matches.${text ? ' The box searches names; the list beside it chooses a state.' : ''}`);
}

function showAtMost(count) {
  mostShown = count;
  drawList();
}

// The filters are kept in the address, so that they outlast a reload and can be sent to a colleague.
function readFilters() {
  const filters = new URLSearchParams(location.hash.slice(1));
  $('#filter').value = filters.get('name') ?? '';
  $('#condition').value = filters.get('state');
  $('#condition').value ||= 'any';
  showAtMost(PAGE_SIZE);
}

// Typing changes the address too, and must not be undone by the news of that.
const typedFilters = () => `#${new URLSearchParams({name: $('#filter').value, state: $('#condition').value})}`;
window.onhashchange = () => location.hash === typedFilters() || readFilters();
readFilters();

$('#filter').oninput = $('#condition').onchange = () => {
  location.replace(typedFilters());
  showAtMost(PAGE_SIZE);
};

$('#more').onclick = () => {
  const before = $('#breakers').children.length;
  showAtMost(mostShown + PAGE_SIZE);
  $('#breakers').children[before]?.focus();
};
