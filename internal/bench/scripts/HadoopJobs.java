import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.Arrays;
import java.util.Objects;
import java.util.StringTokenizer;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Counter;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;

/** Runs delaycount, wordcount or sort with two reducers on Hadoop's local runner. Arguments: JOB INPUT OUTPUT CORES. */
public class HadoopJobs {
  private static final LongWritable ONE = new LongWritable(1);

  public static void main(String[] args) throws Exception {
    Job job = Job.getInstance(tuned(args[3]));
    job.setNumReduceTasks(2);
    job.setOutputKeyClass(Text.class);
    switch (args[0]) {
      case "delaycount" -> count(job, Delays.class);
      case "wordcount" -> count(job, Words.class);
      case "sort" -> sort(job, args[1]);
      default -> throw new IllegalArgumentException("no job is named " + args[0]);
    }
    new File(args[2]).delete(); // Hadoop refuses a folder that exists, even an empty one.
    FileInputFormat.addInputPath(job, new Path(args[1]));
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }

  /** The defaults would run one task at a time, spill early and poll every five seconds. */
  private static Configuration tuned(String cores) {
    Configuration conf = new Configuration();
    conf.set("mapreduce.local.map.tasks.maximum", cores);
    conf.set("mapreduce.local.reduce.tasks.maximum", cores);
    conf.setInt("mapreduce.task.io.sort.mb", 400);
    conf.setLong("mapreduce.input.fileinputformat.split.minsize", 128 << 20);
    conf.setInt("mapreduce.client.completion.pollinterval", 50);
    conf.set("hadoop.tmp.dir", System.getenv("TMPDIR"));
    conf.set("mapreduce.jobtracker.staging.root.dir", System.getenv("TMPDIR") + "/staging");
    return conf;
  }

  private static void count(Job job, Class<? extends Mapper<?, ?, ?, ?>> mapper) {
    job.setMapperClass(mapper);
    job.setCombinerClass(LongSumReducer.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputValueClass(LongWritable.class);
  }

  private static void sort(Job job, String input) throws IOException {
    job.setMapperClass(Lines.class);
    job.setOutputValueClass(NullWritable.class);
    job.setPartitionerClass(TotalOrderPartitioner.class);
    Path cuts = new Path(System.getenv("TMPDIR"), "cuts");
    TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), cuts);
    try (SequenceFile.Writer writer = SequenceFile.createWriter(job.getConfiguration(), SequenceFile.Writer.file(cuts),
        SequenceFile.Writer.keyClass(Text.class), SequenceFile.Writer.valueClass(NullWritable.class),
        SequenceFile.Writer.compression(SequenceFile.CompressionType.NONE))) {
      writer.append(new Text(medianLine(input)), NullWritable.get());
    }
  }

  /** Hadoop's InputSampler would sample the input's keys, which are offsets. */
  private static String medianLine(String input) throws IOException {
    String[] samples = new String[500];
    try (RandomAccessFile file = new RandomAccessFile(input, "r")) {
      for (int i = 0; i < samples.length; i++) {
        file.seek(file.length() * i / samples.length);
        file.readLine();
        samples[i] = Objects.toString(file.readLine(), "");
      }
    }
    Arrays.sort(samples);
    return samples[samples.length / 2];
  }

  public static class Delays extends Mapper<LongWritable, Text, Text, LongWritable> {
    private enum Status { EARLY, SCHEDULED, DELAY, NOT_AVAILABLE }

    private final Text month = new Text();
    private final Counter[] counters = new Counter[Status.values().length];

    @Override
    protected void setup(Context context) {
      Arrays.setAll(counters, i -> context.getCounter(Status.values()[i]));
    }

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      if (offset.get() == 0) {
        return;
      }
      String[] cells = line.toString().split(",", 16);
      int status = cells[14].equals("NA") ? Status.NOT_AVAILABLE.ordinal() : 1 + Integer.signum(Integer.parseInt(cells[14]));
      counters[status].increment(1);
      if (status == Status.DELAY.ordinal()) {
        month.set(cells[0] + "," + cells[1]);
        context.write(month, ONE);
      }
    }
  }

  public static class Words extends Mapper<LongWritable, Text, Text, LongWritable> {
    private final Text word = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      for (StringTokenizer words = new StringTokenizer(line.toString()); words.hasMoreTokens(); ) {
        word.set(words.nextToken());
        context.write(word, ONE);
      }
    }
  }

  public static class Lines extends Mapper<LongWritable, Text, Text, NullWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      context.write(line, NullWritable.get());
    }
  }
}
