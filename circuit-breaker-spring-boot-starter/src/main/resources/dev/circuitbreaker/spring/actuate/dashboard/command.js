// The dialog that gives a command. There is one command at a time, in one of these stages:
//
//   editing  nothing has changed; a refusal returns here with its message
//   sending  it cannot be called back, so the dialog can be neither sent again nor closed
//   done     it was done as asked: the dialog closes, and a notice confirms it
//   partial  it was done, but not as asked
//   unknown  it may or may not have been done

const NOTICE_MS = 15000;
const dialog = $('#ask');
const form = $('#ask form');
let command = null;
let noticeTimer;

function beginCommand(name, state) {
  // The instance is fixed here, since the page behind the dialog may move on to another.
  const {shown} = connection;
  const isHere = Object.hasOwn(shown.circuitBreakers, name);
  const {holdScope, holdSetAside} = isHere ? shown.circuitBreakers[name] : {};
  const instance = nameOf(shown);
  const address = hasTwin(shown) ? shown.instanceId : shown.instance;
  command = {name, state, instance, address, fleet: shown.fleet, fleetHolds: holdScope === 'fleet' || holdSetAside, stage: 'editing'};
  form.reset();
  // Opening defaults to a hold that ends by itself. Closing defaults to protecting again.
  form.duration.value = state === 'open' ? '10m' : '';
  put($('#ask-title'), `${state === 'open' ? 'Open' : 'Close'} ${name}`);
  put($('#ask option[value=instance]'), `Only ${instance}`);
  $('#ask option[value=instance]').disabled = !isHere;
  $('#ask-scope').hidden = form.scope.disabled = !shown.fleet;
  showNotice('');
  drawCommand();
  dialog.showModal();
}

const isForFleet = () => Boolean(command.fleet) && form.scope.value === 'fleet';

function effect({state, fleetHolds}) {
  const then = fleetHolds && !isForFleet() ? ', and then the fleet\'s hold applies again' : state === 'open' ? ', and then it probes' : '';
  return state === 'open'
    ? `Calls are refused for this long${then}. With no duration it stays open until someone closes it.`
    : `With no duration it closes and protects again. With one, it stays closed that long, whatever fails${then}.`;
}

function reach({instance, fleet, fleetHolds}) {
  if (isForFleet()) {
    const alone = [...new Set([
      ...otherAnswers().filter(other => other.fleet?.connected === false).map(nameOf),
      ...connection.shown?.fleet?.silent?.map(silent => silent.instance) ?? [],
    ])].join(', ');
    return !fleet.connected ? `${instance} is without Redis, so this may reach one instance only.`
      : alone && `Redis does not hear from ${alone}, so this may not reach every instance.`;
  }
  return `This reaches only ${instance}, and a restart there drops any hold.`
    + (fleetHolds ? ' It sets the fleet\'s hold aside there, for the duration or else until the fleet\'s next command.' : '');
}

function backgroundWork({name, state}) {
  const {waiting, canWaitSeconds} = connection.shown?.circuitBreakers[name] ?? {};
  return state === 'open' && canWaitSeconds !== undefined
    && `Background work that calls it can wait ${span(canWaitSeconds)}${waiting ? ' more' : ''}. A longer hold can make that work fail.`;
}

function drawCommand() {
  const {stage, state, message} = command;
  const settled = stage === 'partial' || stage === 'unknown';
  dialog.dataset.stage = stage;
  $('#ask fieldset').disabled = $('#ask-send').disabled = stage !== 'editing';
  $('#ask-cancel').disabled = stage === 'sending';
  put($('#ask-effect'), effect(command));
  put($('#ask-work'), !settled && backgroundWork(command));
  put($('#ask-reach'), !settled && reach(command));
  put($('#ask-progress'), stage === 'sending' && 'Waiting for the answer. The command cannot be called back.');
  put($('#ask-error'), message);
  $('#ask-sign-in').hidden = !needsSignIn();
  put($('#ask-send'), !settled && (stage === 'sending' ? 'Sending\u2026' : state === 'open' ? 'Open it' : 'Close it'));
  put($('#ask-cancel'), settled ? 'Dismiss' : 'Cancel');
}

function showNotice(text) {
  put($('#notice'), text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => put($('#notice'), ''), NOTICE_MS);
}

/** Says what the answer shows to have happened, which need not be what was asked. */
function accepted(name, fields, view) {
  const what = view.heldUntil ? `held ${view.state.toLowerCase()} until ${clock(view.heldUntil, view.now)}`
    : view.forced ? 'held open with no end' : word(view.state).toLowerCase();
  const warning = view.warning
    || (fields.instance && ![view.instance, view.instanceId].includes(fields.instance) && `The command was meant for ${fields.instance}.`)
    || (view.state.toLowerCase() !== fields.state && 'The command was accepted, but did not leave it as asked.');
  if (warning) return {stage: 'partial', message: `${name} was ${what} on ${view.instance}. ${warning}`};
  const where = view.scope === 'fleet' ? 'for the whole fleet' : `on ${view.instance} only`;
  return {stage: 'done', message: `${name} was ${what}, ${where}.`};
}

function whyRefused(fields, {status, cause, body}) {
  if (status === 409) return `the requests reached other instances, never ${fields.instance}`;
  // Only the endpoint's own errors name an instance.
  if (body.instance && body.error) return body.error;
  // Spring Security turns its 403 into a 401 where the error page needs a sign-in too.
  return status !== 403 && status !== 401 ? cause : `${cause}, before it reached the endpoint. Spring Security's CSRF check does that where instances`
    + ' share no sessions: see "Who may force" in the manual. Otherwise a rule of the application or of a proxy forbids it';
}

/** Carries out the command, and returns its next stage with a message. */
async function send(name, fields) {
  const {reply: check, tokens} = await askForTokens(name);
  if (check.kind === 'diversion' || check.status === 401) {
    return {stage: 'editing', message: 'Not sent: your session seems to have ended.'};
  }
  if (check.kind === 'silence') return {stage: 'editing', message: `Not sent: no contact (${check.cause}).`};
  const reply = await post(name, fields, tokens);
  if (reply.kind === 'answer') return accepted(name, fields, reply.body);
  if (reply.kind === 'refusal') return {stage: 'editing', message: `Not done: ${whyRefused(fields, reply)}`};
  return {
    stage: 'unknown',
    message: `It may or may not have been done (${reply.cause}). Look at the breaker before you send it again.`,
  };
}

form.onsubmit = async event => {
  event.preventDefault();
  if (command.stage !== 'editing') return;
  const typed = [...new FormData(form)].map(([field, value]) => [field, value.trim()]).filter(([, value]) => value);
  const fields = {state: command.state, ...Object.fromEntries(typed), ...!isForFleet() && {instance: command.address}};
  const focused = document.activeElement;
  Object.assign(command, {stage: 'sending', message: ''});
  drawCommand();
  Object.assign(command, await send(command.name, fields));
  if (command.stage === 'done') {
    showNotice(command.message);
    dialog.close();
  } else {
    drawCommand();
    if (!dialog.open) dialog.showModal();
    (command.stage === 'editing' ? focused : $('#ask-cancel')).focus();
  }
};

form.scope.onchange = drawCommand;
// The second half of a double click, or a key held down, must not work a button that has only just appeared.
$('#ask-send').onclick = event => event.detail < 2;
$('#ask-cancel').onclick = event => event.detail < 2 && dialog.close();
dialog.onkeydown = event => !(event.key === 'Enter' && event.repeat);
dialog.oncancel = () => command.stage !== 'sending';
dialog.onclose = () => {
  // Browsers let a second Escape through, whatever the page says.
  if (command?.stage === 'sending') dialog.showModal();
  else if (!dialog.open) command = null;
};
