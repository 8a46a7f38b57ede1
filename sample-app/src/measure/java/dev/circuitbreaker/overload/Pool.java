package dev.circuitbreaker.overload;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.net.URI;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * Uses its connections in turn, and learns that one is dead only by failing a call on it. The JDK's client would notice
 * sooner, and so cannot show a stale pool.
 */
final class Pool implements AutoCloseable {
    static final int SIZE = 32;

    private final BlockingQueue<Socket> idle = new LinkedBlockingQueue<>();
    private final URI uri;

    Pool(URI uri) throws IOException {
        this.uri = uri;
        while (idle.size() < SIZE) {
            idle.add(connect());
        }
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(uri.getHost(), uri.getPort());
        socket.setSoTimeout((int) Traffic.TIMEOUT.toMillis());
        return socket;
    }

    String send() throws IOException, InterruptedException {
        Socket socket = idle.take();
        try {
            String request = "GET " + uri.getPath() + " HTTP/1.1\r\nHost: " + uri.getAuthority() + "\r\n\r\n";
            socket.getOutputStream().write(request.getBytes(US_ASCII));
            BufferedReader answer = new BufferedReader(new InputStreamReader(socket.getInputStream(), US_ASCII));
            String status = answer.readLine();
            for (String line = status; !"".equals(line); line = answer.readLine()) {
                if (line == null || !status.startsWith("HTTP/1.1 204")) {
                    throw new IOException("The answer was " + status);
                }
            }
            return status;
        } catch (IOException dead) {
            socket.close();
            socket = connect();
            throw dead;
        } finally {
            idle.add(socket);
        }
    }

    @Override
    public void close() throws IOException {
        for (Socket socket : idle) {
            socket.close();
        }
    }
}
