// Prints what ImageJ shows of each file that is named: a line of JSON, with null for one that it cannot open.
import ij.ImagePlus;
import ij.io.FileInfo;
import ij.io.Opener;
import ij.io.TiffDecoder;
import ij.measure.Calibration;
import ij.measure.Measurements;
import java.io.IOException;
import java.util.Arrays;

class Show {
    public static void main(String[] paths) throws IOException {
        if (paths[0].equals("--last")) { // Of a stack that is too large to hold.
            FileInfo[] pages = new TiffDecoder("", paths[1]).getTiffInfo();
            double mean = new Opener().openTiff(paths[1], pages[0].nImages).getStatistics().mean;
            System.out.println("shown {\"pages\": " + pages[0].nImages + ", \"mean\": " + mean + "}");
            return;
        }
        for (String path : paths) {
            ImagePlus image = new Opener().openTiff("", path);
            System.out.println("shown " + (image == null ? "null" : facts(image)));
        }
    }

    static String facts(ImagePlus image) {
        Calibration scale = image.getCalibration();
        double[] means = new double[image.getStackSize()];
        for (int page = 0; page < means.length; page++) {
            ImagePlus one = new ImagePlus("", image.getStack().getProcessor(page + 1));
            one.setCalibration(scale);
            means[page] = one.getStatistics(Measurements.MEAN).mean;
        }
        double[] steps = {scale.pixelWidth, scale.pixelHeight, scale.pixelDepth, scale.frameInterval};
        return "{\"dimensions\": " + Arrays.toString(image.getDimensions()) + ", \"steps\": " + Arrays.toString(steps)
            + ", \"units\": " + Arrays.toString((scale.getUnit() + scale.getValueUnit()).chars().toArray())
            + ", \"means\": " + Arrays.toString(means) + "}";
    }
}
