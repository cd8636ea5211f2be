// The classic secondary sort on Hadoop's local runner, as a reference for secsort's part files.
// Arguments: input, output directory, number of reducers.

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.StringJoiner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.HashPartitioner;

public class SecondarySort {
  public static class Pair implements WritableComparable<Pair> {
    final Text key = new Text();
    long value;

    public void write(DataOutput out) throws IOException {
      key.write(out);
      out.writeLong(value);
    }

    public void readFields(DataInput in) throws IOException {
      key.readFields(in);
      value = in.readLong();
    }

    public int compareTo(Pair other) {
      int byKey = key.compareTo(other.key);
      return byKey != 0 ? byKey : Long.compare(value, other.value);
    }
  }

  public static class ToPairs extends Mapper<Text, Text, Pair, LongWritable> {
    protected void map(Text key, Text value, Context context)
        throws IOException, InterruptedException {
      Pair pair = new Pair();
      pair.key.set(key);
      pair.value = Long.parseLong(value.toString());
      context.write(pair, new LongWritable(pair.value));
    }
  }

  public static class PartByKey extends Partitioner<Pair, LongWritable> {
    public int getPartition(Pair pair, LongWritable value, int parts) {
      return new HashPartitioner<Text, LongWritable>().getPartition(pair.key, value, parts);
    }
  }

  public static class GroupByKey extends WritableComparator {
    public GroupByKey() {
      super(Pair.class, true);
    }

    @SuppressWarnings("rawtypes")
    public int compare(WritableComparable a, WritableComparable b) {
      return ((Pair) a).key.compareTo(((Pair) b).key);
    }
  }

  public static class ToLists extends Reducer<Pair, LongWritable, Text, Text> {
    protected void reduce(Pair pair, Iterable<LongWritable> values, Context context)
        throws IOException, InterruptedException {
      StringJoiner list = new StringJoiner(",");
      for (LongWritable value : values) list.add(value.toString());
      context.write(pair.key, new Text(list.toString()));
    }
  }

  public static void main(String[] arguments) throws Exception {
    Configuration settings = new Configuration();
    settings.set("hadoop.tmp.dir", arguments[1] + ".tmp");
    settings.set("mapreduce.jobtracker.staging.root.dir", arguments[1] + ".tmp");
    settings.set("mapreduce.client.completion.pollinterval", "100");
    Job job = Job.getInstance(settings);
    job.setInputFormatClass(KeyValueTextInputFormat.class);
    job.setMapperClass(ToPairs.class);
    job.setMapOutputKeyClass(Pair.class);
    job.setMapOutputValueClass(LongWritable.class);
    job.setPartitionerClass(PartByKey.class);
    job.setGroupingComparatorClass(GroupByKey.class);
    job.setReducerClass(ToLists.class);
    job.setNumReduceTasks(Integer.parseInt(arguments[2]));
    FileInputFormat.addInputPath(job, new Path(arguments[0]));
    FileOutputFormat.setOutputPath(job, new Path(arguments[1]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
