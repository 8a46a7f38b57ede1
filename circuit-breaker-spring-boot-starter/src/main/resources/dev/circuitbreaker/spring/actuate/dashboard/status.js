// The summary and the banners: how far the cards can be trusted.

function summary(answer, views, troubled) {
  if (!isLive()) return 'State unknown';
  const silent = answer.fleet?.silentCount;
  const unheard = silent ? `. ${silent} ${silent === 1 ? 'instance is' : 'instances are'} silent` : '';
  if (troubled) return `Needing attention: ${troubled} of ${views.length}${unheard}`;
  if (silent) return `${views.length} closed where they can be seen${unheard}`;
  if (answer.fleet?.holdsRead === false) return `${views.length} closed here, but the fleet's holds are not known`;
  if (!views.length) return 'No breakers yet';
  const othersUnknown = answer.fleet ? views.some(view => !view.fleet) || fleetWarning(answer) : connection.answers.size > 1;
  return othersUnknown ? `${views.length} closed on this instance` : `All ${views.length} closed`;
}

function fleetWarning({fleet}) {
  const cutOff = 'cannot see the others, and a command that it receives stays with it.';
  const cause = fleet?.problem ? ` (${fleet.problem})` : '';
  if (fleet?.holdsRead === false) {
    return 'This instance has not read the fleet\'s holds, so it may be letting calls through one.'
      + (fleet.connected ? '' : ` Without Redis${cause} it ${cutOff}`);
  }
  if (fleet?.connected === false) return `This instance cannot use Redis${cause}. It still protects and keeps its holds, but ${cutOff}`;
  const alone = otherAnswers().filter(other => other.fleet?.connected === false).map(nameOf);
  return alone.length && `${alone.join(', ')} cannot use Redis, so commands for the fleet may not arrive there.`;
}

function silentWarning({fleet}) {
  const names = fleet?.silent?.map(({instance, seconds}) => `${instance} (for ${span(seconds)})`) ?? [];
  const more = fleet?.silentCount > names.length ? ` and ${fleet.silentCount - names.length} more` : '';
  return names.length && `Silent: ${names.join(', ')}${more}. A silent instance has stopped or lost Redis, so its breakers are not`
    + ' known here, and commands do not reach it.';
}

function drawInstances(answer) {
  const names = [...connection.answers.values()].map(nameOf).sort(byName);
  const twin = [...connection.answers.values()].find(hasTwin);
  const choice = $('#instance');
  if (JSON.stringify(names) !== JSON.stringify([...choice.options].map(option => option.value))) {
    choice.replaceChildren(...names.map(name => new Option(name, name)));
  }
  if (choice.value !== nameOf(answer)) choice.value = nameOf(answer);
  const {chosen} = connection;
  put($('#moved'), isLive() && chosen !== answer && Date.now() - chosen.receivedAt < 600000
    && `The last answer from ${chosen.instance} is from ${clock(chosen.now, answer.now)}, so the page shows ${nameOf(answer)} until there is a newer one.`);
  put($('#twins'), twin && `More than one instance is called ${twin.instance}. Give each its own circuit-breaker.fleet.instance-name.`);
  $('#instances').hidden = names.length < 2;
  $('#no-fleet').hidden = Boolean(answer.fleet);
  const age = (Date.now() - answer.receivedAt) / 1000;
  put($('#source'), phrases([
    `Instance ${nameOf(answer)}${answer.fleet ? ` of the fleet ${answer.fleet.name}` : ''}`,
    isLive() && age >= 2 && `last answered ${span(age)} ago`,
  ]));
}

function drawStatus() {
  const {state, cause, shown} = connection;
  const views = [...allBreakers().values()];
  const troubled = views.filter(view => view.condition.attention).length;
  const asOf = shown ? ` What you see is from ${clock(shown.now, shown.now)}.` : '';
  document.body.dataset.connection = state;
  document.title = `${!isLive() ? 'State unknown - ' : troubled ? `(${troubled}) ` : shown.fleet?.silentCount ? '(?) ' : ''}Circuit breakers`;
  put($('#summary'), summary(shown, views, troubled));
  put($('#lost'), state === 'lost' && `Lost contact with the application (${cause}). Trying again.${asOf}`);
  $('#signed-out').hidden = !needsSignIn();
  put($('#signed-out span'), state === 'diverted'
    ? `The application does not answer this page (${cause}). Your session may have ended. Trying again.${asOf}`
    : `Your session seems to have ended (${cause}), so this page has stopped updating.${asOf}`);
  put($('#silent'), isLive() && silentWarning(shown));
  put($('#no-redis'), isLive() && fleetWarning(shown));
  $('#read-only').hidden = !(isLive() && shown.readOnly);
  $('#no-role').hidden = !isLive() || mayForce() || shown.readOnly;
  if (shown) drawInstances(shown);
}
