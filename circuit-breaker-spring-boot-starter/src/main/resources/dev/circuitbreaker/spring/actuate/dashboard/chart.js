// A card's chart: calls in steps of a few seconds, the newest on the right.

const sum = counts => counts.reduce((total, calls) => total + calls, 0);
const inWords = counts => ['good', 'failed', 'refused'].map((kind, i) => `${counts[i].toLocaleString()} ${kind}`).join(', ');

function drawChart(card, recent, now) {
  const layers = recent ? [recent.success, recent.failure, recent.rejected] : [[], [], []];
  const steps = layers[0].map((_, i) => layers.map(layer => layer[i]));
  const most = Math.max(0, ...steps.map(sum));
  const scale = 20 / Math.max(1, most);
  card.querySelectorAll('path').forEach((path, layer) => path.setAttribute('d', steps
    .map((step, i) => step[layer] ? `M${i} ${20 - scale * sum(step.slice(0, layer))}h.8v${-scale * step[layer]}h-.8z` : '')
    .join('')));
  const timeOf = i => clock(new Date(now) - (steps.length - i) * recent.stepSeconds * 1000, now);
  card.describeStep = share => {
    const i = Math.min(steps.length - 1, Math.max(0, Math.floor(share * steps.length)));
    return recent && `About ${timeOf(i)}: ${inWords(steps[i])}`;
  };
  $('svg', card).setAttribute('aria-label', `Calls in the last five minutes: ${inWords(layers.map(sum))}`);
  put($('.scale', card), recent ? `${most.toLocaleString()} in ${recent.stepSeconds}s` : 'No calls in five minutes');
  put($('.from', card), recent && timeOf(0));
  put($('.to', card), recent && clock(now, now));
}

/** The browser's own tooltip would not follow the pointer from bar to bar, nor answer a finger. */
function watchPointer(card) {
  const chart = $('svg', card);
  chart.onpointermove = chart.onpointerdown = event => {
    clearTimeout(card.tipTimer);
    const {left, width} = chart.getBoundingClientRect();
    put($('.tip', card), card.describeStep((event.clientX - left) / width));
  };
  // A finger leaves as soon as it lifts, so its tip stays long enough to be read.
  chart.onpointerleave = event => {
    card.tipTimer = setTimeout(() => put($('.tip', card), ''), event.pointerType === 'touch' ? 3000 : 0);
  };
}
