import com.almworks.sqlite4java.SQLiteConnection;
import com.almworks.sqlite4java.SQLiteException;
import com.almworks.sqlite4java.SQLiteJob;
import com.amazonaws.services.dynamodbv2.local.main.ServerRunner;
import com.amazonaws.services.dynamodbv2.local.server.AbstractLocalDynamoDBServerHandler;
import com.amazonaws.services.dynamodbv2.local.server.DynamoDBProxyServer;
import com.amazonaws.services.dynamodbv2.local.server.LocalDynamoDBRequestHandler;
import com.amazonaws.services.dynamodbv2.local.shared.access.LocalDBClient;
import com.amazonaws.services.dynamodbv2.local.shared.access.sqlite.SQLiteDBAccess;
import com.amazonaws.services.dynamodbv2.local.shared.jobs.JobsRegister;
import java.io.File;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import org.eclipse.jetty.server.Connector;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;

/** Starts DynamoDB Local, with `-sharedDb`, and mends what none of its flags can. */
class LocalDynamoDb {
  /** What `-sharedDb` calls its one database, and its file. */
  static final String SHARED = "shared-local-instance";

  public static void main(String[] args) throws Exception {
    DynamoDBProxyServer database = ServerRunner.createServerFromCommandLineArgs(args);

    // It has no authentication, and would listen on every interface.
    Server jetty = field(DynamoDBProxyServer.class, "server", database);
    for (Connector connector : jetty.getConnectors()) ((ServerConnector) connector).setHost("127.0.0.1");

    Object http = field(DynamoDBProxyServer.class, "serverHandler", database);
    Object requests = field(AbstractLocalDynamoDBServerHandler.class, "primaryHandler", http);
    Map<String, Object> databases = field(LocalDynamoDBRequestHandler.class, "dbRequestHandlers", requests);
    Storage storage = new Storage(List.of(args).contains("-inMemory") ? null : new File(SHARED + ".db"));
    databases.put(SHARED, new LocalDBClient(storage, new JobsRegister(Executors.newFixedThreadPool(10), false)));

    database.safeStart();
  }

  @SuppressWarnings("unchecked")
  static <T> T field(Class<?> owner, String name, Object instance) throws ReflectiveOperationException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return (T) field.get(instance);
  }

  static class Storage extends SQLiteDBAccess {
    Storage(File file) {
      super(file);
      // Nearly every call looks for its stream's first record, and would scan all older streams' records to find it.
      // The sequence number is the row id, which ends every index. Naming it would keep this SQLite from seeking by it.
      run("CREATE INDEX IF NOT EXISTS us_by_stream ON us (StreamID)");
      run("CREATE INDEX IF NOT EXISTS us_by_shard ON us (ShardID)");
    }

    /** The original only queues its COMMIT, so a kill could take back a transaction that had been acknowledged. */
    @Override
    public void commitTransaction(String token, byte[] signature) {
      super.commitTransaction(token, signature);
      run("SELECT 1");
    }

    /** Returns once this, and so all that was queued before it, has run. */
    void run(String sql) {
      SQLiteJob<Void> job = new SQLiteJob<>() {
        @Override
        protected Void job(SQLiteConnection connection) throws SQLiteException {
          connection.exec(sql);
          return null;
        }
      };
      try {
        queue.execute(job).get();
      } catch (InterruptedException | ExecutionException failure) {
        throw new IllegalStateException(failure);
      }
    }
  }
}
