// AODE, HNB and TAN after MDL in Weka, through its public API.
// Takes pairs of files, training and test. Prints the CPU-seconds and the predicted classes.

import java.io.FileReader;
import java.lang.management.ManagementFactory;
import weka.classifiers.Classifier;
import weka.classifiers.meta.FilteredClassifier;
import weka.core.Instances;
import weka.filters.supervised.attribute.Discretize;

public class WekaFamily {
    static final String TAN = "-D -Q weka.classifiers.bayes.net.search.local.TAN -- -S ENTROPY";

    public static void main(String[] files) throws Exception {
        System.out.println("file,method,seconds,classes");
        for (int i = 0; i < files.length; i += 2) {
            Instances train = read(files[i]), test = read(files[i + 1]);
            for (String name : new String[] {"AODE", "HNB", "BayesNet"}) {
                String[] options = name.equals("BayesNet") ? TAN.split(" ") : new String[0];
                FilteredClassifier model = new FilteredClassifier();
                model.setFilter(new Discretize());
                model.setClassifier(Classifier.forName("weka.classifiers.bayes." + name, options));
                StringBuilder classes = new StringBuilder();
                long start = cpuTime();
                model.buildClassifier(train);
                for (int row = 0; row < test.numInstances(); row++) {
                    classes.append(" ").append((int) model.classifyInstance(test.instance(row)));
                }
                System.out.println(i / 2 + "," + name + "," + (cpuTime() - start) / 1e9 + "," + classes);
            }
        }
    }

    static Instances read(String path) throws Exception {
        Instances rows = new Instances(new FileReader(path));
        rows.setClassIndex(rows.numAttributes() - 1);
        return rows;
    }

    // This thread alone: Weka is not charged for Java's compiler or its garbage collector.
    static long cpuTime() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }
}
