// Devices unlike the one at hand, which the layer makes it pass for.
#include <gmock/gmock.h>

#include "layer/layer.hpp"
#include "support/subjects.hpp"

using namespace support;
using namespace std::string_literals;
using testing::HasSubstr;

namespace {

class OtherDevice : public testing::Test {
protected:
    void TearDown() override { answers.clear(); }

    std::map<unsigned, std::string> &answers = layer::state().answers;
};

TEST_F(OtherDevice, WithoutImagesItTakesSoftwareFrames) {
    const Subject &subject = subjects()[1];
    const Input input = subject.input(Format("gray16le", 32, 24), 3);
    Library usual;
    const Clip expected = subject.run(usual, input);

    answers = {{CL_DEVICE_IMAGE_SUPPORT, std::string(sizeof(cl_bool), 0)},
               {CL_DEVICE_IMAGE2D_MAX_WIDTH, std::string(sizeof(size_t), 0)}};
    Library library(defaults(quell_device_defaults));
    EXPECT_TRUE(subject.run(library, input) == expected);
    EXPECT_FALSE(subject.create(library, {Format("gray16le", 32, 24, QUELL_MEMORY_IMAGES), {}}));
    EXPECT_THAT(library.errors, testing::ElementsAre(HasSubstr("software frames")));
}

TEST_F(OtherDevice, ADriverThatIsKnownToBeWrongIsRefusedByName) {
    answers = {{CL_PLATFORM_NAME, "rusticl\0"s}, {CL_DRIVER_VERSION, "22.3.6\0"s}};
    const Library old(defaults(quell_device_defaults));
    EXPECT_EQ(old.status, QUELL_ERROR_NO_DEVICE);
    EXPECT_THAT(old.errors, testing::ElementsAre(HasSubstr("rusticl 22.3.6 gives wrong results")));
    const auto expect_fault = [](void *, const quell_device_info *info) {
        EXPECT_TRUE(info->fault && !info->is_default);
    };
    EXPECT_EQ(quell_list_devices({}, expect_fault, nullptr), QUELL_OK);

    answers[CL_DRIVER_VERSION] = "25.0.7\0"s;
    EXPECT_EQ(Library(defaults(quell_device_defaults)).status, QUELL_OK);
}

} // namespace
