// Spends its time in templates, virtual calls, lambdas, libstdc++ and exceptions.
#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace shapes
{
struct shape {
    virtual ~shape() = default;
    virtual double area(int steps) const = 0;
};

template <int sides> struct polygon : shape {
    double area(int steps) const override
    {
        double sum = 0;
        for (int i = 1; i <= steps; i++)
            sum += sides / (i + sum);
        return sum;
    }
};
} // namespace shapes

namespace
{
__attribute__((noinline)) size_t count_words(long seed)
{
    std::map<std::string, int> counts;
    std::vector<std::string> words;
    for (long i = 0; i < 1000; i++) {
        std::ostringstream text;
        text << "a word that is not short " << (i * 7919 + seed) % 500;
        words.push_back(text.str());
        counts[words.back()]++;
    }
    std::sort(words.begin(), words.end(), [](const auto &a, const auto &b) { return b < a; });
    return counts.size() + words[0].size();
}

__attribute__((noinline)) void refuse(const std::function<double()> &measure)
{
    if (measure() > 0)
        throw std::runtime_error("too large");
}
} // namespace

int main(int argc, char **argv)
{
    const std::unique_ptr<shapes::shape> all[] = {std::make_unique<shapes::polygon<3>>(),
                                                  std::make_unique<shapes::polygon<4>>()};
    size_t total = 0;
    for (long round = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1; round > 0; round--) {
        total += count_words(round);
        for (int i = 0; i < 50; i++) {
            try {
                refuse([&] { return all[i % 2]->area(1000); });
            } catch (const std::exception &) {
                total++;
            }
        }
    }
    return total == 0;
}
