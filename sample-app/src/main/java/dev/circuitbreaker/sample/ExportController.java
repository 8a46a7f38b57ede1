package dev.circuitbreaker.sample;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Runs one export at a time in the background. It has no code for outages: {@link LedgerClient} waits them out. */
@RestController
class ExportController implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ExportController.class);
    private static final int MAX_ROWS = 10_000;
    /** Slow enough to watch. */
    private static final long MILLIS_A_ROW = 100;

    enum Status {
        NOT_STARTED,
        RUNNING,
        DONE,
        FAILED
    }

    record Progress(Status status, int sent, int rows) {}

    private final ExecutorService worker = Executors.newSingleThreadExecutor();
    private final LedgerClient ledger;
    private volatile Progress progress = new Progress(Status.NOT_STARTED, 0, 0);

    ExportController(LedgerClient ledger) {
        this.ledger = ledger;
    }

    @PostMapping("/export")
    @ResponseStatus(HttpStatus.ACCEPTED)
    synchronized Progress start(@RequestParam(defaultValue = "100") int rows) {
        if (rows < 1 || rows > MAX_ROWS) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "Ask for 1 to " + MAX_ROWS + " rows.");
        }
        if (progress.status() == Status.RUNNING) {
            throw new ResponseStatusException(HttpStatus.CONFLICT, "An export is running.");
        }
        Progress started = new Progress(Status.RUNNING, 0, rows);
        progress = started;
        worker.execute(() -> export(rows));
        return started;
    }

    @GetMapping("/export")
    Progress progress() {
        return progress;
    }

    private void export(int rows) {
        int sent = 0;
        try {
            while (sent < rows) {
                Thread.sleep(MILLIS_A_ROW);
                ledger.send(sent + 1);
                sent++;
                progress = new Progress(sent < rows ? Status.RUNNING : Status.DONE, sent, rows);
            }
        } catch (InterruptedException | RuntimeException stopped) {
            LOG.warn("The export stopped after {} of {} rows: {}", sent, rows, stopped.toString());
            progress = new Progress(Status.FAILED, sent, rows);
        }
    }

    @Override
    public void close() {
        worker.shutdownNow();
    }
}
