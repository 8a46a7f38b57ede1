// The summary and the banners: how far the cards can be trusted.

function summary(answer, views, troubled) {
  if (!isLive()) return 'State unknown';
  if (troubled) return `Needing attention: ${troubled} of ${views.length}`;
  if (answer.fleet?.holdsRead === false) return `${views.length} closed here, but the fleet's holds are not known`;
  if (!views.length) return 'No breakers yet';
  const othersUnknown = answer.fleet ? views.some(view => !view.fleet) : connection.answers.size > 1;
  return othersUnknown ? `${views.length} closed on this instance` : `All ${views.length} closed`;
}

function fleetWarning({fleet}) {
  const cutOff = 'cannot see the others, and a command that it receives stays with it.';
  if (fleet?.holdsRead === false) {
    return 'This instance has not read the fleet\'s holds, so it may be letting calls through one.'
      + (fleet.connected ? '' : ` Without Redis it ${cutOff}`);
  }
  return fleet?.connected === false && `This instance has lost Redis. It still protects and keeps its holds, but ${cutOff}`;
}

function drawInstances(answer) {
  const names = [...connection.answers.keys()].sort(byName);
  const choice = $('#instance');
  if (JSON.stringify(names) !== JSON.stringify([...choice.options].map(option => option.value))) {
    choice.replaceChildren(...names.map(name => new Option(name, name)));
  }
  if (choice.value !== answer.instance) choice.value = answer.instance;
  $('#instances').hidden = names.length < 2;
  $('#no-fleet').hidden = Boolean(answer.fleet);
  const age = (performance.now() - answer.receivedAt) / 1000;
  put($('#source'), phrases([
    `Instance ${answer.instance}${answer.fleet ? ` of the fleet ${answer.fleet.name}` : ''}`,
    isLive() && age >= 2 && `last answered ${span(age)} ago`,
  ]));
}

function drawStatus() {
  const {state, cause, shown} = connection;
  const views = Object.values(shown?.circuitBreakers ?? {});
  const troubled = views.filter(CONDITIONS.attention).length;
  const asOf = shown ? ` What you see is from ${clock(shown.now, shown.now)}.` : '';
  document.body.dataset.connection = state;
  document.title = `${!isLive() ? 'State unknown - ' : troubled ? `(${troubled}) ` : ''}Circuit breakers`;
  put($('#summary'), summary(shown, views, troubled));
  put($('#lost'), state === 'lost' && `Lost contact with the application (${cause}). Trying again.${asOf}`);
  $('#signed-out').hidden = state !== 'signed-out';
  put($('#signed-out span'), `Your session seems to have ended (${cause}), so this page has stopped updating.${asOf}`);
  put($('#no-redis'), isLive() && fleetWarning(shown));
  $('#read-only').hidden = !(isLive() && shown.readOnly);
  $('#no-role').hidden = !isLive() || mayForce() || shown.readOnly;
  if (shown) drawInstances(shown);
}
