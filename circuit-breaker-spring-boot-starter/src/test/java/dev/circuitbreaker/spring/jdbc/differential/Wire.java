package dev.circuitbreaker.spring.jdbc.differential;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** Relays connections to a server on this machine, and can hold up or cut off a reply. */
final class Wire implements AutoCloseable {
    /** Longer than a call timeout of a second and the grace after it. */
    private static final long STALL_MILLIS = 2500;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
    private final AtomicInteger repliesToFault = new AtomicInteger(-1);
    private volatile boolean cuts;
    private volatile boolean midway;

    Wire() throws IOException {}

    /** Starts relaying to the server of this URL, and returns the URL to use in its place. */
    String to(String url) {
        int port = URI.create(url.substring("jdbc:".length())).getPort();
        inBackground(() -> {
            while (true) {
                Socket client = keep(listener.accept());
                Socket server = keep(new Socket(InetAddress.getLoopbackAddress(), port));
                inBackground(() -> relay(client, server, false));
                inBackground(() -> relay(server, client, true));
            }
        });
        return url.replace(":" + port + "/", ":" + listener.getLocalPort() + "/");
    }

    /** Lets some replies pass, and then stalls or cuts the next, at its start or midway. */
    void strike(int spared, boolean cuts, boolean midway) {
        this.cuts = cuts;
        this.midway = midway;
        repliesToFault.set(spared);
    }

    private Socket keep(Socket socket) throws IOException {
        sockets.add(socket);
        socket.setTcpNoDelay(true);
        return socket;
    }

    private Void relay(Socket from, Socket to, boolean replies) throws IOException, InterruptedException {
        try (from;
                to) {
            InputStream in = from.getInputStream();
            OutputStream out = to.getOutputStream();
            byte[] bytes = new byte[8192];
            for (int length = in.read(bytes); length > 0; length = in.read(bytes)) {
                int sent = 0;
                if (replies && repliesToFault.getAndDecrement() == 0) {
                    sent = midway ? length / 2 : 0;
                    out.write(bytes, 0, sent);
                    if (cuts) {
                        break;
                    }
                    Thread.sleep(STALL_MILLIS);
                }
                out.write(bytes, sent, length - sent);
            }
        }
        return null;
    }

    /** Each of these ends with an exception when its socket is closed, which is of no interest. */
    private static void inBackground(Callable<Void> work) {
        Thread thread = new Thread(new FutureTask<>(work), "wire");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
