import java.io.*;
import java.util.*;
import weka.attributeSelection.*;
import weka.classifiers.Classifier;
import weka.core.Instances;

/** Reads "train.arff TAB test.arff TAB rivals" lines and prints Weka's answers, a JSON line each. */
public class WekaRivals {
    static Instances read(String path) throws Exception {
        Instances rows = new Instances(new BufferedReader(new FileReader(path)));
        rows.setClassIndex(rows.numAttributes() - 1);
        return rows;
    }

    static String proba(String name, String options, Instances train, Instances test, boolean refit)
            throws Exception {
        Classifier model = Classifier.forName("weka.classifiers." + name, options.split(" "));
        double[][] proba = new double[test.numInstances()][];
        for (int i = 0; i < proba.length; i++) {
            if (i == 0 || refit) model.buildClassifier(train);
            proba[i] = model.distributionForInstance(test.instance(i));
        }
        return Arrays.deepToString(proba);
    }

    static String answer(String rival, Instances train, Instances test) throws Exception {
        if (rival.equals("J48")) return proba("trees.J48", "-M 2", train, test, false);
        if (rival.startsWith("IBk")) return proba("lazy.IBk", "-K 5", train, test, rival.equals("IBk afresh"));
        if (rival.equals("AODE") || rival.equals("HNB")) return proba("bayes." + rival, "", train, test, false);
        if (rival.equals("TAN")) {
            String search = "-D -Q weka.classifiers.bayes.net.search.local.TAN -- -S ENTROPY";
            return proba("bayes.BayesNet", search, train, test, false);
        }
        AttributeSelection selection = new AttributeSelection();
        selection.setEvaluator(new CfsSubsetEval());
        selection.setSearch(new BestFirst());
        selection.SelectAttributes(train);
        return Arrays.toString(selection.selectedAttributes());
    }

    public static void main(String[] args) throws Exception {
        for (Scanner lines = new Scanner(System.in); lines.hasNextLine(); ) {
            String[] job = lines.nextLine().split("\t");
            Instances train = read(job[0]), test = read(job[1]);
            List<String> answers = new ArrayList<>();
            for (int i = 2; i < job.length; i++) answers.add(answer(job[i], train, test));
            System.out.println(answers);
        }
    }
}
