// Draws the page whenever what it knows has changed.

function drawPage() {
  drawStatus();
  drawList();
  if (command) drawCommand();
}

$('#instance').onchange = event => {
  connection.shown = connection.chosen = [...connection.answers.values()].find(it => nameOf(it) === event.target.value);
  drawPage();
};
// The application sends a reader who asks for this page to its sign-in, and back.
document.querySelectorAll('a.sign-in').forEach(link => link.href = pageUrl + location.search);
poll(drawPage);
